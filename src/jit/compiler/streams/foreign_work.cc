#include "src/jit/compiler/streams/foreign_work.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/jit/compiler/streams/stream_redirect.h"
#include "src/jit/request/flags/gpu_libraries.h"

namespace hotjit::compiler {
namespace {

// Prefixes of the functions that start a thread, whose stream table is empty.
const Words kThreadStarters = {"pthread_create", "thrd_create", "_ZNSt6thread15_M_start_thread",
                               "__kmpc_fork_"};
const Words kThreadJoiners = {"pthread_join", "thrd_join", "_ZNSt6thread4join"};

// Every vendor's names count, whichever the build is for: hipBLAS, for one, also runs on CUDA.
bool HasVendorPrefix(llvm::StringRef name, Words VendorNames::* list) {
  return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
    return HasAnyPrefix(name, backend->names.*list);
  });
}

bool IsDriverName(llvm::StringRef name) {
  return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
    const llvm::StringRef prefix = backend->names.driver_prefix;
    return !prefix.empty() && name.starts_with(prefix) && name.size() > prefix.size() &&
           llvm::isUpper(name[prefix.size()]);
  });
}

// Whether a call of `callee` may queue GPU work in code that hotjit did not compile.
bool IsForeign(const llvm::Function& callee, const TranslationUnit& unit,
               const CallContext& context) {
  const llvm::StringRef name = callee.getName();
  if (!callee.isDeclaration()) return false;
  if (IsDriverName(name)) return !HasVendorPrefix(name, &VendorNames::driver_queries);
  if (IsGpuLibraryFunction(name) || HasAnyPrefix(name, kThreadStarters) ||
      HasAnyPrefix(name, kThreadJoiners))
    return true;
  return context.foreign.contains(NodeOf(callee, unit));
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
                       const CallContext& context) {
  llvm::Module& module = unit.module();
  const bool has_hidden_work = QueuesWorkOutOfReach(unit);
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
          (callee != nullptr && IsForeign(*callee, unit, context)))
        calls.push_back(call);
    }
  }
  if (calls.empty()) return false;
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Value* can_learn_stream = ir.getInt32(context.can_learn_stream ? 1 : 0);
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

bool QueuesWorkOutOfReach(const TranslationUnit& unit) {
  const llvm::Module& module = unit.module();
  bool looks_up_names = false;
  for (const llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    // Thrust names the legacy stream itself, though the user never chose it. A stream that is named
    // is not redirected.
    if (name.contains("thrust") && name.contains("default_stream")) return true;
    if (!function.isDeclaration() || function.use_empty()) continue;
    if (IsDriverName(name) && !HasVendorPrefix(name, &VendorNames::driver_queries)) return true;
    if (HasAnyPrefix(name, kThreadStarters)) return true;
    looks_up_names |=
        name.starts_with("dlsym") || HasVendorPrefix(name, &VendorNames::function_lookups);
  }
  return looks_up_names && llvm::any_of(module.globals(), [&](const llvm::GlobalVariable& global) {
           const auto* text = global.hasInitializer()
                                  ? llvm::dyn_cast<llvm::ConstantDataArray>(global.getInitializer())
                                  : nullptr;
           if (text == nullptr || !text->isCString()) return false;
           const llvm::StringRef name = text->getAsCString();
           return HasVendorPrefix(name, &VendorNames::function_prefixes) &&
                  !HasVendorPrefix(name, &VendorNames::driver_queries) &&
                  name.find_first_of(" (:[") == llvm::StringRef::npos;
         });
}

}  // namespace hotjit::compiler
