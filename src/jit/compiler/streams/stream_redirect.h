#ifndef HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_
#define HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_

#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Puts a thunk in front of each runtime function that takes a stream, or implies stream 0. The
// thunks swap stream 0 for the caller's once the loader has set kRedirectSwitch: whether it may is
// known only after the link. In a drop-in they always do. Which functions take a stream is read
// from the toolkit's headers. Returns the runtime's functions that use stream 0 in a way that
// cannot be changed.
std::vector<const llvm::Function*> RedirectDefaultStream(TranslationUnit& unit);

// Whether a runtime function orders itself with the default streams of other devices too, as a
// blocking peer copy does. On the caller's stream it would not, so it stays as written.
bool SpansDevices(llvm::StringRef runtime_name);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_
