#include "src/jit/compiler/streams/call_sites.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/support/text.h"

namespace hotjit::compiler {

llvm::StringRef RuntimeNameOf(const llvm::Function& function, const TranslationUnit& unit) {
  llvm::StringRef name = function.getName();
  if (name.consume_front("_ZL") || name.consume_front("_Z")) name = name.drop_while(llvm::isDigit);
  const bool is_runtimes = name.consume_front(BackendOf(unit.session().job).names.runtime) &&
                           !name.empty() && llvm::isUpper(name[0]);
  return is_runtimes ? name : "";
}

std::vector<llvm::CallBase*> CallsIn(llvm::Function& function) {
  std::vector<llvm::CallBase*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    if (call != nullptr && !call->isInlineAsm()) calls.push_back(call);
  }
  return calls;
}

llvm::FunctionCallee DeclareHook(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                                 llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return module.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false));
}

llvm::BasicBlock::iterator AfterReturn(llvm::CallBase& call) {
  auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (invoke == nullptr) return std::next(call.getIterator());
  llvm::BasicBlock* next = invoke->getNormalDest();
  if (next->getSinglePredecessor() == nullptr || !next->phis().empty()) {
    next = llvm::SplitBlockPredecessors(next, {call.getParent()}, "");
  }
  return next->getFirstInsertionPt();
}

bool ReadsLastError(llvm::StringRef runtime_name) {
  return IsOneOf(runtime_name, {"GetLastError", "ExtGetLastError", "PeekAtLastError"});
}

void ReadLastErrorByCallsOnly(TranslationUnit& unit) {
  const auto is_address = [](const llvm::Use& use) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
    return call == nullptr || !call->isCallee(&use);
  };
  for (llvm::Function& reader : unit.module()) {
    if (!reader.isDeclaration() || !ReadsLastError(RuntimeNameOf(reader, unit)) ||
        llvm::none_of(reader.uses(), is_address))
      continue;
    llvm::Function* caller = llvm::Function::Create(
        reader.getFunctionType(), llvm::GlobalValue::InternalLinkage, "hotjit.read", unit.module());
    reader.replaceUsesWithIf(caller, is_address);
    llvm::IRBuilder<> ir(llvm::BasicBlock::Create(reader.getContext(), "", caller));
    ir.CreateRet(ir.CreateCall(&reader));
  }
}

void FilterLastError(llvm::CallBase& read, const char* hook) {
  llvm::IRBuilder<> ir(read.getContext());
  ir.SetInsertPoint(AfterReturn(read));
  const bool clears = !read.getCalledFunction()->getName().contains("Peek");
  llvm::Value* arguments[] = {&read, ir.getInt32(clears ? 1 : 0)};
  llvm::CallInst* filtered =
      ir.CreateCall(DeclareHook(*read.getModule(), hook, read.getType(), arguments), arguments);
  read.replaceUsesWithIf(filtered, [&](const llvm::Use& use) { return use.getUser() != filtered; });
}

}  // namespace hotjit::compiler
