#include "cache/foreign_inputs.h"

#include <system_error>
#include <utility>
#include <vector>

namespace hotjit::cache {
namespace {

Inputs WithoutAbsentTools(Inputs inputs, const Environment& environment) {
  std::erase_if(inputs.tools,
                [&](const auto& tool) { return !environment.tools.contains(tool.first); });
  inputs.tools.erase(kSystemHeadersTool);
  std::erase_if(inputs.files, [&](const FileInput& file) {
    // When the module loads, the dynamic linker checks all that it needs of a shared library.
    if (file.aspect == Aspect::kInterface) return true;
    if (!IsToolchainPath(file.path)) return false;
    const std::optional<Miss> change = FindChange({{}, {file}, {}}, environment);
    return !change || change->cause == kFileGone;
  });
  return inputs;
}

}  // namespace

ForeignCheck CheckForeignInputs(const Inputs& inputs, const Environment& environment,
                                bool can_build) {
  try {
    std::optional<Miss> change = FindChange(inputs, environment);
    if (!change || can_build) return {std::move(change)};
    return {FindChange(WithoutAbsentTools(inputs, environment), environment), true};
  } catch (const std::system_error& error) {
    return {Miss{"unreadable file", error.what()}};
  }
}

Inputs ToolchainPartOf(Inputs inputs) {
  std::erase_if(inputs.files, [](const FileInput& file) { return !IsToolchainPath(file.path); });
  for (AbsentInputs& absent : inputs.absent) {
    for (const std::string& name : std::exchange(absent.names, {}).Split()) {
      if (IsToolchainPath(absent.directory + "/" + name)) absent.names.Add(name);
    }
  }
  return inputs;
}

}  // namespace hotjit::cache
