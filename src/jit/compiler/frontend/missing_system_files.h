// What to tell the user when the system lacks headers, or the files that a link needs.
#ifndef HOTJIT_JIT_COMPILER_FRONTEND_MISSING_SYSTEM_FILES_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_MISSING_SYSTEM_FILES_H_

#include <string>

#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

inline constexpr const char* kInstallPythonHeaders =
    "run `apt-get install python3-dev` or `dnf install python3-devel`";

inline std::string RemedyForSystemFiles(const Toolchain& toolchain) {
  if (!toolchain.sysroot().empty()) {
    return "Check the flags that choose a GCC or a sysroot, or reinstall hotjit-sysroot, which is "
           "at '" +
           toolchain.sysroot() + "'";
  }
  return "Run `apt-get install g++` or `dnf install gcc-c++`, or else `pip install "
         "'hotjit[sysroot]' --find-links <the folder of hotjit's wheels>`";
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_MISSING_SYSTEM_FILES_H_
