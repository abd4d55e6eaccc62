// Finds a module's calls of the GPU runtime, and puts other calls around them.
#ifndef HOTJIT_JIT_COMPILER_STREAMS_CALL_SITES_H_
#define HOTJIT_JIT_COMPILER_STREAMS_CALL_SITES_H_

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstrTypes.h>

#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// "Memcpy" for cudaMemcpy and hipMemcpy, and empty for a function that is not the runtime's. For
// one with C++ linkage, the rest of the mangled name follows.
llvm::StringRef RuntimeNameOf(const llvm::Function& function, const TranslationUnit& unit);

std::vector<llvm::CallBase*> CallsIn(llvm::Function& function);

// Declares `name` with the arguments' types, if the module lacks it.
llvm::FunctionCallee DeclareHook(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                                 llvm::ArrayRef<llvm::Value*> arguments);

// Where the code goes on when `call` returns.
llvm::BasicBlock::iterator AfterReturn(llvm::CallBase& call);

// cudaGetLastError and its kin.
bool ReadsLastError(llvm::StringRef runtime_name);
// Replaces each use of the address of such a function with that of a new function which calls it.
// Every read of the last error is then a call, which can be given a hook.
void ReadLastErrorByCallsOnly(TranslationUnit& unit);
// Passes the result of a read of the last error through `hook(status, is_cleared)`, before the
// source sees it.
void FilterLastError(llvm::CallBase& read, const char* hook);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_CALL_SITES_H_
