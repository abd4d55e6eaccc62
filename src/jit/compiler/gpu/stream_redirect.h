#ifndef HOTJIT_JIT_COMPILER_GPU_STREAM_REDIRECT_H_
#define HOTJIT_JIT_COMPILER_GPU_STREAM_REDIRECT_H_

#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// Puts a thunk in front of each runtime function that takes a stream, or implies stream 0. The
// thunks swap stream 0 for the caller's once the loader has set kRedirectSwitch: whether it may is
// known only after the link. Which functions take a stream is read from the toolkit's headers.
// Returns false if the unit also queues GPU work in a way that cannot be redirected.
bool RedirectDefaultStream(TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_STREAM_REDIRECT_H_
