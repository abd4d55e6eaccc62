// What a build would use on this machine. `hotjit doctor` prints it.
#ifndef HOTJIT_MACHINE_H_
#define HOTJIT_MACHINE_H_

#include <hotjit/export.h>

#include <string>
#include <vector>

namespace hotjit {

struct ToolkitInfo {
  std::vector<std::string> targets;  // one for each kind of visible GPU
  std::string problem;               // why there is no toolkit; then the rest is empty
  std::string root;
  std::string version;
  // Paths of files. `assembler` (nvJitLink) and `math` (the vendor's bitcode library) are needed
  // only by Clang's device back end, and may be empty.
  std::string compiler;
  std::string runtime;
  std::string runtime_header;
  std::string assembler;
  std::string math;
};

// `backend` is "cuda" or "hip", and `package_directories` is as in CompileOptions.
HOTJIT_API ToolkitInfo DescribeToolkit(const std::string& backend,
                                       const std::vector<std::string>& package_directories = {});

// HOTJIT_REMOTE without its credentials, or "". A bad setting throws std::invalid_argument.
HOTJIT_API std::string DescribeRemote();

// Whether an on-or-off variable such as HOTJIT_NO_COMPILE is set to on. A value that is neither
// throws std::invalid_argument.
HOTJIT_API bool IsSwitchedOn(const std::string& variable);

}  // namespace hotjit

#endif  // HOTJIT_MACHINE_H_
