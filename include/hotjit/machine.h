// What a build would use on this machine, for `hotjit doctor` and `hotjit nvcc`.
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
  std::vector<std::string> include_directories;
  std::vector<std::string> library_directories;
};

// `backend` is "cuda" or "hip", and `package_directories` is as in CompileOptions.
HOTJIT_API ToolkitInfo DescribeToolkit(const std::string& backend,
                                       const std::vector<std::string>& package_directories = {});

// Likewise, but it leaves out the targets, and so does not start the GPU's driver.
HOTJIT_API ToolkitInfo FindToolkit(const std::string& backend,
                                   const std::vector<std::string>& package_directories = {});

// The folder of the `sysroot` extra, if builds take their C and C++ headers from there, or else "".
HOTJIT_API std::string FindSysroot(const std::vector<std::string>& package_directories = {});

// How nvcc reads a word of its command line.
struct NvccOption {
  std::string name;  // its short one, without the dash; empty if nvcc has no such option
  std::string value;
  bool takes_next_word = false;  // as its value
};
HOTJIT_API NvccOption ReadNvccOption(const std::string& word);

// HOTJIT_REMOTE without its credentials, or "". A bad setting throws std::invalid_argument.
HOTJIT_API std::string DescribeRemote();

// Whether an on-or-off variable such as HOTJIT_NO_COMPILE is set to on. A value that is neither
// throws std::invalid_argument.
HOTJIT_API bool IsSwitchedOn(const std::string& variable);

}  // namespace hotjit

#endif  // HOTJIT_MACHINE_H_
