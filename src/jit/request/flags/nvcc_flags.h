// Translates nvcc's flags into Clang's for the host half and NVRTC's for the device half.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_NVCC_FLAGS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_NVCC_FLAGS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// Adds to the request's flags, and returns the targets that `words` name, not yet normalised.
// Throws CompileError, naming the flag, for one that cannot be honoured.
std::vector<std::string> AddNvccFlags(const std::vector<std::string>& words, Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_NVCC_FLAGS_H_
