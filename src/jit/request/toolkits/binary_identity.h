#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_BINARY_IDENTITY_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_BINARY_IDENTITY_H_

#include <string>

namespace hotjit {

// Names a program or library by its content. Compilers are too large to hash on every load, so it
// uses the ELF build ID, and hashes only a file that has none.
std::string IdentifyBinary(const std::string& path);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_BINARY_IDENTITY_H_
