#include "src/jit/foreign_entry.h"

#include <utility>
#include <vector>

namespace hotjit {
namespace {

cache::Inputs WithoutMissingToolchain(cache::Inputs inputs, const cache::Environment& environment) {
  std::erase_if(inputs.tools,
                [&](const auto& tool) { return !environment.tools.contains(tool.first); });
  std::erase_if(inputs.files, [&](const cache::FileInput& file) {
    // What a machine that only loads needs of a shared library, the dynamic linker checks.
    if (file.aspect == cache::Aspect::kInterface) return true;
    if (!cache::IsToolchainPath(file.path)) return false;
    const std::optional<cache::Miss> change = cache::FindChange({{}, {file}, {}}, environment);
    return !change || change->cause == "file gone";
  });
  return inputs;
}

}  // namespace

Verdict JudgeForeignEntry(const cache::Inputs& inputs, const cache::Environment& environment,
                          bool can_build) {
  std::optional<cache::Miss> change = cache::FindChange(inputs, environment);
  if (!change || can_build) return {std::move(change)};
  return {cache::FindChange(WithoutMissingToolchain(inputs, environment), environment), true};
}

cache::Inputs ToolchainPartOf(cache::Inputs inputs) {
  std::erase_if(inputs.files,
                [](const cache::FileInput& file) { return !cache::IsToolchainPath(file.path); });
  for (cache::AbsentInputs& absent : inputs.absent) {
    for (const std::string& name : std::exchange(absent.names, {}).Split()) {
      if (cache::IsToolchainPath(absent.directory + "/" + name)) absent.names.Add(name);
    }
  }
  return inputs;
}

}  // namespace hotjit
