#include <hotjit/machine.h>

#include <stdexcept>

#include "cache/remote/settings.h"
#include "src/jit/request/flags/nvcc_options.h"
#include "src/jit/request/flags/targets.h"
#include "src/jit/request/toolkits/toolchain.h"
#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/jit/request/vendors.h"
#include "src/support/environment.h"

namespace hotjit {

ToolkitInfo FindToolkit(const std::string& backend,
                        const std::vector<std::string>& package_directories) {
  const Vendor* vendor = FindVendor(backend);
  if (vendor == nullptr) throw std::invalid_argument(DescribeUnknownVendor(backend));
  ToolkitInfo info;
  Toolchain toolchain;
  try {
    toolchain = FindToolchain(vendor->backend, package_directories);
  } catch (const std::runtime_error& error) {
    toolchain.missing = error.what();
  }
  const GpuToolkit& toolkit = toolchain.gpu;
  if (toolkit.root.empty()) {
    info.problem = toolchain.missing;
    return info;
  }
  info.root = toolkit.root;
  info.version = std::to_string(toolkit.major_version);
  if (vendor->has_minor_version) info.version += "." + std::to_string(toolkit.minor_version);
  info.compiler = toolkit.compiler_library;
  info.runtime = toolkit.runtime_library;
  std::vector<std::string> directories = toolkit.include_directories;
  directories.push_back(toolkit.root + "/include");  // which is left out when it is the system's
  info.runtime_header = FindIn(directories, std::string(vendor->runtime_header));
  info.assembler = toolkit.assembler_library;
  info.math = toolkit.math_bitcode;
  info.include_directories = toolkit.include_directories;
  info.library_directories = toolkit.library_directories;
  return info;
}

ToolkitInfo DescribeToolkit(const std::string& backend,
                            const std::vector<std::string>& package_directories) {
  ToolkitInfo info = FindToolkit(backend, package_directories);
  try {
    info.targets = DetectTargets(FindVendor(backend)->backend, package_directories);
  } catch (const std::runtime_error& error) {
    info = {};
    info.problem = error.what();
  }
  return info;
}

std::string FindSysroot(const std::vector<std::string>& package_directories) {
  return FindToolchain(Backend::kNone, package_directories).sysroot();
}

NvccOption ReadNvccOption(const std::string& word) {
  const std::optional<nvcc::Match> match = nvcc::FindOption(word);
  if (!match) return {};
  return {std::string(match->option->short_name), match->value.value_or(""),
          match->option->takes_value && !match->value};
}

std::string DescribeRemote() {
  const std::optional<cache::remote::Settings> settings = cache::remote::ReadSettings();
  return settings ? settings->label : "";
}

bool IsSwitchedOn(const std::string& variable) { return SwitchVariable(variable.c_str(), false); }

}  // namespace hotjit
