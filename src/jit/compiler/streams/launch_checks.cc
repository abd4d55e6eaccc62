#include "src/jit/compiler/streams/launch_checks.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/jit/compiler/streams/launch_paths.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

class LaunchChecker {
 public:
  LaunchChecker(TranslationUnit& unit, const CallContext& context)
      : unit_(unit), request_(unit.session().job.request), ir_(unit.module().getContext()) {
    for (const llvm::Function& function : unit.module()) {
      if (context.quiet.contains(NodeOf(function, unit))) must_not_throw_.insert(&function);
    }
  }

  void Run() {
    std::vector<llvm::Function*> functions;
    for (llvm::Function& function : unit_.module()) {
      if (!function.isDeclaration()) functions.push_back(&function);
    }
    // A kernel's stub serves all of its launches, and so is copied for those that must not throw.
    std::vector<std::pair<llvm::Function*, llvm::Function*>> quiet_stubs;
    for (llvm::Function* function : functions) {
      if (must_not_throw_.contains(function) && KernelOf(function, unit_) != nullptr) {
        llvm::ValueToValueMapTy copied;
        quiet_stubs.emplace_back(function, llvm::CloneFunction(function, copied));
      }
    }
    for (llvm::Function* function : functions) {
      const clang::ValueDecl* stub_of = KernelOf(function, unit_);
      Check(*function, stub_of,
            !must_not_throw_.contains(function) ||
                (stub_of != nullptr && !IsLaunchedFromAfar(*function)));
    }
    for (const auto& [stub, copy] : quiet_stubs) {
      copy->setComdat(nullptr);
      copy->setLinkage(llvm::GlobalValue::InternalLinkage);
      Check(*copy, KernelOf(stub, unit_), /*can_throw=*/false);
      stub->replaceUsesWithIf(copy, [&](const llvm::Use& use) { return IsQuietCall(use); });
    }
  }

 private:
  bool IsQuietCall(const llvm::Use& use) const {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return call != nullptr && call->isCallee(&use) && must_not_throw_.contains(call->getFunction());
  }

  // Whether a stub must not throw only because of a launch in another unit. That launch cannot be
  // given a copy of the stub, so the stub itself stays quiet.
  bool IsLaunchedFromAfar(const llvm::Function& stub) const {
    return llvm::none_of(stub.uses(), [&](const llvm::Use& use) { return IsQuietCall(use); });
  }

  void Check(llvm::Function& function, const clang::ValueDecl* stub_of, bool can_throw) {
    for (llvm::CallBase* call : CallsIn(function)) {
      const llvm::Function* callee = call->getCalledFunction();
      if (callee == nullptr) continue;
      if (request_.is_native() && callee->isDeclaration() &&
          ReadsLastError(RuntimeNameOf(*callee, unit_))) {
        FilterLastError(*call, "HotjitNoteLastError");
      }
      if (NeedsDeviceCode(*callee, unit_)) PrepareDeviceCode(*call, can_throw);
      if (!IsLaunch(*callee, unit_)) continue;
      const bool is_unseen = call->use_empty() || IsConfiguration(*callee);
      // The toolkit's C++ overloads only hand on the status of a call that is checked itself.
      if (!callee->isDeclaration() && !(is_unseen && request_.is_native())) continue;
      const clang::ValueDecl* kernel = stub_of != nullptr ? stub_of : KernelLaunchedBy(*call);
      llvm::Value* name = Text(kernel == nullptr ? "" : SpellName(*kernel));
      if (request_.is_native()) {
        AddHook(*call, AfterReturn(*call), "HotjitNoteLaunch", {call, name, Flag(is_unseen)});
      } else {
        CheckInDropIn(*call, name, can_throw);
      }
    }
  }

  // The hook ignores an address that is no kernel's or variable's, so it gets all that may be one.
  void PrepareDeviceCode(llvm::CallBase& call, bool can_throw) {
    const llvm::StringRef name = RuntimeNameOf(*call.getCalledFunction(), unit_);
    const unsigned last = call.arg_size() - 1;
    const auto add_hook = [&](unsigned index, int offset) {
      llvm::Value* pointer = index < call.arg_size() ? call.getArgOperand(index) : nullptr;
      if (pointer == nullptr || !pointer->getType()->isPointerTy()) return;
      AddHook(call, call.getIterator(), "HotjitPrepareDeviceCode",
              {pointer, ir_.getInt32(offset), Flag(can_throw)}, /*may_throw=*/true);
    };
    // A graph's node has its kernel in the struct that comes last.
    if (HasAnyPart(name, {"AddKernelNode", "KernelNodeSetParams"})) return add_hook(last, 0);
    if (HasAnyPart(name, {"GraphAddNode", "NodeSetParams"}) && !name.contains("Symbol")) {
      constexpr int kAfterNodeType = 16;
      if (StartsWithAny(name, {"GraphAddNode", "GraphNodeSetParams", "GraphExecNodeSetParams"}))
        add_hook(last, kAfterNodeType);
      return;
    }
    // A launch is frequent, and so gets only one.
    if (name.empty() || name.starts_with("LaunchKernelEx")) return add_hook(1, -1);
    if (name.starts_with("LaunchKernel")) return add_hook(0, -1);
    for (unsigned index = 0; index < call.arg_size(); ++index) add_hook(index, -1);
  }

  void CheckInDropIn(llvm::CallBase& call, llvm::Value* name, bool can_throw) {
    const VendorNames& vendor = BackendOf(unit_.session().job).names;
    llvm::Value* targets = Text(Join(request_.targets, " "));
    if (vendor.target_check != nullptr &&
        RuntimeNameOf(*call.getCalledFunction(), unit_).starts_with("LaunchKernel")) {
      if (checked_devices_ == nullptr) {
        checked_devices_ =
            new llvm::GlobalVariable(unit_.module(), ir_.getInt64Ty(), false,
                                     llvm::GlobalValue::InternalLinkage, ir_.getInt64(0));
      }
      AddHook(call, call.getIterator(), vendor.target_check,
              {name, targets, checked_devices_, Flag(can_throw)});
    }
    AddHook(call, AfterReturn(call), "HotjitCheckLaunch",
            {&call, name, targets, ir_.getInt32(vendor.number_in_launch_check), Flag(can_throw)});
  }

  const clang::ValueDecl* KernelLaunchedBy(const llvm::CallBase& call) const {
    for (const llvm::Value* argument : call.args()) {
      if (const clang::ValueDecl* kernel = KernelOf(argument, unit_)) return kernel;
    }
    if (!IsConfiguration(*call.getCalledFunction())) return nullptr;
    // Clang branches on the configuration's status. The branch for success evaluates the arguments,
    // and then calls the kernel's stub.
    const auto* test =
        call.hasOneUse() ? llvm::dyn_cast<llvm::Instruction>(call.user_back()) : nullptr;
    const auto* branch = test != nullptr && test->hasOneUse()
                             ? llvm::dyn_cast<llvm::BranchInst>(test->user_back())
                             : nullptr;
    if (branch == nullptr) return nullptr;
    llvm::df_iterator_default_set<llvm::BasicBlock*> seen;
    seen.insert(branch->getSuccessor(0));
    for (const llvm::BasicBlock* block : llvm::depth_first_ext(branch->getSuccessor(1), seen)) {
      for (const llvm::Instruction& instruction : *block) {
        const auto* inner = llvm::dyn_cast<llvm::CallBase>(&instruction);
        if (const auto* kernel =
                inner == nullptr ? nullptr : KernelOf(inner->getCalledFunction(), unit_))
          return kernel;
      }
    }
    return nullptr;
  }

  // An exception from the hook takes the way that one from `call` would.
  void AddHook(llvm::CallBase& call, llvm::BasicBlock::iterator place, const char* name,
               llvm::ArrayRef<llvm::Value*> arguments, bool may_throw = false) {
    ir_.SetInsertPoint(place);
    ir_.SetCurrentDebugLocation(call.getDebugLoc());
    llvm::CallInst* hook =
        ir_.CreateCall(DeclareHook(unit_.module(), name, ir_.getVoidTy(), arguments), arguments);
    const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
    if (invoke != nullptr && (may_throw || !request_.is_native())) {
      llvm::changeToInvokeAndSplitBasicBlock(hook, invoke->getUnwindDest());
    }
  }

  llvm::Value* Flag(bool value) { return ir_.getInt32(value ? 1 : 0); }

  llvm::Value* Text(const std::string& text) {
    llvm::Constant*& known = texts_[text];
    if (known == nullptr) known = ir_.CreateGlobalString(text, "", 0, &unit_.module());
    return known;
  }

  TranslationUnit& unit_;
  const Request& request_;
  llvm::DenseSet<const llvm::Function*> must_not_throw_;
  llvm::IRBuilder<> ir_;
  llvm::StringMap<llvm::Constant*> texts_;
  llvm::GlobalVariable* checked_devices_ = nullptr;
};

}  // namespace

void CheckLaunches(TranslationUnit& unit, const CallContext& context) {
  LaunchChecker(unit, context).Run();
}

}  // namespace hotjit::compiler
