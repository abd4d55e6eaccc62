// Where a request's making differs between CUDA and HIP.
#ifndef HOTJIT_JIT_REQUEST_VENDORS_H_
#define HOTJIT_JIT_REQUEST_VENDORS_H_

#include <string>
#include <string_view>
#include <vector>

#include "src/jit/request/request.h"
#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit {

struct Vendor {
  using Words = std::vector<std::string>;

  Backend backend;
  std::string_view name;  // as CompileOptions::backend has it
  std::string_view example_target;
  std::string_view runtime_header;
  bool has_minor_version;  // that matters to a user of its toolkit
  bool has_target_groups;  // see IsTargetGroup
  // The portable form of the newest target, which later GPUs can run. Null if there is no such
  // thing.
  std::string (*virtual_arch_of_newest)(const Words& targets);
  // Adds `words`, and the flags in its compiler's variables, to the request. Returns the targets
  // that they name, not yet normalised.
  Words (*add_flags)(const Words& words, Request& request);
  // Throws CompileError if there is none.
  GpuToolkit (*find_toolkit)(const Words& package_directories);
};

// Not for Backend::kNone.
const Vendor& VendorOf(Backend backend);
// Null for an unknown name.
const Vendor* FindVendor(std::string_view name);
std::string DescribeUnknownVendor(const std::string& name);

// The vendor that a request's first source file or its GPU flags imply, if any.
Backend BackendImpliedBy(const Unit& unit, const Vendor::Words& words);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_VENDORS_H_
