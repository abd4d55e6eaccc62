#include "src/jit/compiler/gpu/foreign_work.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "src/jit/compiler/gpu/call_sites.h"
#include "src/jit/compiler/gpu/stream_redirect.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

bool IsDriverName(llvm::StringRef name) {
  return name.size() > 2 && name.starts_with("cu") && llvm::isUpper(name[2]);
}

// The driver functions that queue no work.
bool IsDriverQuery(llvm::StringRef name) {
  return StartsWithAny(name, {"cuTensorMap", "cuGetError", "cuDeviceGet", "cuDriverGetVersion",
                              "cuInit", "cuCtxGet", "cuFuncGetAttribute", "cuFuncSetAttribute",
                              "cuOccupancy", "cuPointerGetAttribute", "cuGetProcAddress"});
}

bool IsForeign(const llvm::Function& callee, const TranslationUnit& unit,
               const std::list<TranslationUnit>& all_units) {
  const llvm::StringRef name = callee.getName();
  if (!callee.isDeclaration()) return false;
  if (IsDriverName(name)) return !IsDriverQuery(name);
  if (StartsWithAny(name, {"cublas",
                           "cudnn",
                           "cufft",
                           "curand",
                           "cusolver",
                           "cusparse",
                           "cutensor",
                           "nccl",
                           "npp",
                           "hipblas",
                           "hipfft",
                           "hiprand",
                           "hipsolver",
                           "hipsparse",
                           "roc",
                           "miopen",
                           "pthread_create",
                           "pthread_join",
                           "_ZNSt6thread15_M_start_thread",
                           "_ZNSt6thread4join",
                           "__kmpc_fork_"})) {
    return true;
  }
  const clang::ValueDecl* declaration = unit.DeclarationOf(name);
  return declaration != nullptr &&
         unit.origins().IsUser(declaration->getCanonicalDecl()->getLocation()) &&
         llvm::none_of(all_units, [&](const TranslationUnit& other) {
           const llvm::GlobalValue* definition = other.module().getNamedValue(name);
           return definition != nullptr && !definition->isDeclaration();
         });
}

bool CanLearnStream(const TranslationUnit& unit) {
  return llvm::any_of(unit.module(), [](const llvm::Function& function) {
    return function.getName().contains("getCurrent") || function.getName() == "TVMFFIEnvGetStream";
  });
}

// A place that is reached only when `call` throws, and always then. It may replace `call`.
llvm::BasicBlock::iterator OnException(llvm::CallBase& call) {
  llvm::Function& function = *call.getFunction();
  if (auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
    llvm::SmallVector<llvm::BasicBlock*> pads;
    llvm::SplitLandingPadPredecessors(invoke->getUnwindDest(), {invoke->getParent()}, "", "", pads);
    pads[0]->getLandingPadInst()->setCleanup(true);
    return pads[0]->getFirstInsertionPt();
  }
  llvm::IRBuilder<> ir(llvm::BasicBlock::Create(call.getContext(), "", &function));
  if (!function.hasPersonalityFn()) {
    function.setPersonalityFn(llvm::cast<llvm::Constant>(
        function.getParent()
            ->getOrInsertFunction("__gxx_personality_v0",
                                  llvm::FunctionType::get(ir.getInt32Ty(), true))
            .getCallee()));
  }
  llvm::LandingPadInst* pad =
      ir.CreateLandingPad(llvm::StructType::get(ir.getPtrTy(), ir.getInt32Ty()), 0);
  pad->setCleanup(true);
  llvm::Instruction* resume = ir.CreateResume(pad);
  llvm::changeToInvokeAndSplitBasicBlock(llvm::cast<llvm::CallInst>(&call), pad->getParent());
  return resume->getIterator();
}

bool BelongsToThrust(const llvm::Function& function) {
  return function.getName().contains("thrust");
}

}  // namespace

bool FenceForeignCalls(TranslationUnit& unit, llvm::ArrayRef<const llvm::Function*> unredirected,
                       const std::list<TranslationUnit>& all_units) {
  llvm::Module& module = unit.module();
  const bool has_hidden_work = QueuesWorkOutOfReach(module);
  std::vector<llvm::CallBase*> calls;
  for (llvm::Function& function : module) {
    const clang::ValueDecl* caller =
        function.isDeclaration() ? nullptr : unit.DeclarationOf(function.getName());
    const bool is_users = caller != nullptr && unit.origins().IsUser(caller->getLocation());
    for (llvm::CallBase* call : CallsIn(function)) {
      const llvm::Function* callee = call->getCalledFunction();
      const bool may_hide_work =
          has_hidden_work && is_users && (callee == nullptr || BelongsToThrust(*callee));
      if (may_hide_work || llvm::is_contained(unredirected, callee) ||
          (callee != nullptr && IsForeign(*callee, unit, all_units)))
        calls.push_back(call);
    }
  }
  if (calls.empty()) return false;
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Value* can_learn_stream =
      ir.getInt32(llvm::any_of(all_units,
                               [](const TranslationUnit& other) {
                                 return !other.unit().is_ours() && CanLearnStream(other);
                               })
                      ? 1
                      : 0);
  for (llvm::CallBase* call : calls) {
    const llvm::Function* callee = call->getCalledFunction();
    const char* name = callee != nullptr && SpansDevices(RuntimeNameOf(*callee, unit))
                           ? "HotjitFenceEveryDevice"
                           : "HotjitFence";
    const auto fence = [&](llvm::BasicBlock::iterator place, int is_entry) {
      ir.SetInsertPoint(place);
      llvm::Value* arguments[] = {ir.getInt32(is_entry), can_learn_stream};
      ir.CreateCall(DeclareHook(module, name, ir.getVoidTy(), arguments), arguments);
    };
    fence(call->getIterator(), 1);
    fence(AfterReturn(*call), 0);
    // What was queued before an exception still uses the caller's tensors.
    if (!call->doesNotThrow()) fence(OnException(*call), 0);
  }
  return true;
}

bool QueuesWorkOutOfReach(const llvm::Module& module) {
  bool looks_up_names = false;
  for (const llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    // Thrust's default is cudaStreamLegacy, which stays as written, and the user never chose it.
    if (name.contains("thrust") && name.contains("default_stream")) return true;
    if (!function.isDeclaration() || function.use_empty()) continue;
    if ((IsDriverName(name) && !IsDriverQuery(name)) ||
        StartsWithAny(name, {"pthread_create", "thrd_create", "_ZNSt6thread15_M_start_thread",
                             "__kmpc_fork_"})) {
      return true;
    }
    looks_up_names |= StartsWithAny(
        name, {"cudaGetDriverEntryPoint", "cuGetProcAddress", "hipGetProcAddress", "dlsym"});
  }
  return looks_up_names && llvm::any_of(module.globals(), [&](const llvm::GlobalVariable& global) {
           const auto* text = global.hasInitializer()
                                  ? llvm::dyn_cast<llvm::ConstantDataArray>(global.getInitializer())
                                  : nullptr;
           if (text == nullptr || !text->isCString()) return false;
           const llvm::StringRef name = text->getAsCString();
           return StartsWithAny(name, {"cu", "nccl", "hip", "roc", "miopen"}) &&
                  !IsDriverQuery(name) && name.find_first_of(" (:[") == llvm::StringRef::npos;
         });
}

}  // namespace hotjit::compiler
