#include "src/jit/compiler/backends/hip/last_error.h"

#include "src/jit/compiler/exports/wrapper_writer.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/support/text.h"

namespace hotjit::compiler {

void PreserveHipError(TranslationUnit& unit) {
  const Job& job = unit.session().job;
  if (job.toolchain.gpu.major_version >= 7 || unit.unit().is_ours()) return;
  llvm::IRBuilder<> ir(unit.module().getContext());
  const auto insert_before = [&](llvm::Instruction* place, const char* hook) {
    ir.SetInsertPoint(place);
    ir.CreateCall(DeclareHook(unit.module(), hook, ir.getVoidTy(), {}));
  };
  for (llvm::Function& function : unit.module()) {
    for (llvm::CallBase* call : CallsIn(function)) {
      const llvm::Function* callee = call->getCalledFunction();
      if (callee == nullptr || !callee->isDeclaration()) continue;
      const llvm::StringRef name = RuntimeNameOf(*callee, unit);
      if (ReadsLastError(name)) {
        FilterLastError(*call, "HotjitReadHeldHipError");
      } else if (!name.empty() && !StartsWithAny(name, {"GetErrorString", "GetErrorName"})) {
        insert_before(call, "HotjitDropHeldHipError");
      } else if (StartsWithAny(callee->getName(), {"HotjitFence", "_ZN6hotjit6Tensor5Empty",
                                                   "_ZN6hotjit6Tensor9EmptyLike"})) {
        insert_before(call, "HotjitHoldHipError");
      }
    }
    // Once a wrapper returns, libhotjit makes HIP calls of its own.
    if (!function.getName().starts_with(kWrapperPrefix)) continue;
    for (llvm::BasicBlock& block : function) {
      if (llvm::isa<llvm::ReturnInst>(block.getTerminator()))
        insert_before(block.getTerminator(), "HotjitHoldHipError");
    }
  }
}

}  // namespace hotjit::compiler
