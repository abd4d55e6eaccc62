// Chooses between the system's C and C++ headers and those of the `sysroot` extra. The files that a
// link needs go with the headers.
#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_SYSTEM_HEADERS_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_SYSTEM_HEADERS_H_

#include <string>
#include <vector>

namespace hotjit {

struct SystemHeaders {
  std::string identity;  // an entry hits only while this stays the same
  std::string sysroot;   // empty unless the extra's are chosen
};

// HOTJIT_SYSROOT's, or else the system's if they are complete, or else the extra's. It is no error
// if there are none, since flags may name some. Throws CompileError for a bad HOTJIT_SYSROOT.
SystemHeaders FindSystemHeaders(const std::vector<std::string>& package_directories);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_SYSTEM_HEADERS_H_
