// Sorts hipcc's flags, which are Clang's, into those of the host half and of the device half.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_HIPCC_FLAGS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_HIPCC_FLAGS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// Whether one of `words` names an AMD target.
bool NamesHipTarget(const std::vector<std::string>& words);

// Adds to the request's flags, and returns the targets that `words` name, not yet normalised.
// Throws CompileError, naming the flag, for one that cannot be honoured.
std::vector<std::string> AddHipccFlags(const std::vector<std::string>& words, Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_HIPCC_FLAGS_H_
