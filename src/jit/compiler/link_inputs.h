#ifndef HOTJIT_JIT_COMPILER_LINK_INPUTS_H_
#define HOTJIT_JIT_COMPILER_LINK_INPUTS_H_

#include "src/jit/compiler/file_watch.h"
#include "src/jit/compiler/linker.h"

namespace hotjit::compiler {

// Records what a successful link read and looked for, and fills in what `link.library` depends on.
void RecordLinkInputs(Session& session, const FileWatch::Files& files, Link& link);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_INPUTS_H_
