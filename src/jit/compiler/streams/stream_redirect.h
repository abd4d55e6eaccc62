#ifndef HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_
#define HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_

#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Puts a thunk in front of each runtime function that takes a stream or implies stream 0, as the
// toolkit's headers show. A thunk swaps stream 0 for the caller's stream. In a native module it
// does so only once the loader has set kRedirectSwitch, because only the link shows whether the
// module needs the fence instead. Returns the runtime's functions whose use of stream 0 cannot be
// changed.
std::vector<const llvm::Function*> RedirectDefaultStream(TranslationUnit& unit);

// Whether a runtime function orders itself with the default streams of other devices too, as a
// blocking peer copy does. On the caller's stream it would not, so it stays as written.
bool SpansDevices(llvm::StringRef runtime_name);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_STREAM_REDIRECT_H_
