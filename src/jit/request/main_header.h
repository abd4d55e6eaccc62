#ifndef HOTJIT_JIT_REQUEST_MAIN_HEADER_H_
#define HOTJIT_JIT_REQUEST_MAIN_HEADER_H_

#include "src/jit/request/request.h"

namespace hotjit {

// Whether the first release took a source to include one of its dialect's main headers, itself or
// through its own headers, before any other directive. That release's keys hold the answer.
bool StartsWithMainHeader(const Unit& unit, const CompileOptions& options);

// Whether the unit, or a header of the user's, includes one of `names` outside any #if.
bool AlwaysIncludes(const Unit& unit, const std::vector<std::string>& names,
                    const CompileOptions& options);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_MAIN_HEADER_H_
