#ifndef HOTJIT_JIT_COMPILER_FRONTEND_FILE_SYSTEM_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_FILE_SYSTEM_H_

#include <llvm/Support/VirtualFileSystem.h>

#include <map>
#include <string>
#include <string_view>

#include "cache/inputs.h"

namespace hotjit::compiler {

// The folder that Clang finds in-memory files in. It is not on disk.
inline const std::string kVirtualDirectory = "/hotjit-in-memory";
inline const std::string kPreludeSourcePath = kVirtualDirectory + "/prelude.h";
inline const std::string kPrecompiledPath = kVirtualDirectory + "/prelude.pch";

// Changes what Clang reads of a file, but not its size.
using Respell = void (*)(std::string& text);

// The disk as Clang sees it: `recorder` learns of each file that is read or looked for in vain.
// `in_memory` lies on top, and `precompiled` at kPrecompiledPath. These texts must end in a NUL,
// and outlive the result.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> MakeFileSystem(
    cache::InputRecorder& recorder, const std::map<std::string, std::string_view>& in_memory,
    std::string_view precompiled = {}, Respell respell = nullptr);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_FILE_SYSTEM_H_
