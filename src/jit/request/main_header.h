#ifndef HOTJIT_JIT_REQUEST_MAIN_HEADER_H_
#define HOTJIT_JIT_REQUEST_MAIN_HEADER_H_

#include "src/jit/request/request.h"

namespace hotjit {

// Whether a source includes one of its dialect's main headers, itself or through its own headers,
// before any directive that could change it. The precompiled copy then means the same.
bool StartsWithMainHeader(const Unit& unit, const CompileOptions& options, Rules rules);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_MAIN_HEADER_H_
