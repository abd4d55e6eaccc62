#include "src/jit/compiler/backends/cuda/managed_variables.h"

#include <clang/AST/Attr.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

namespace hotjit::compiler {
namespace {

std::string NameOfAccessor(const llvm::GlobalVariable& shadow) {
  return shadow.getName().str() + ".address";
}

bool ReachThrough(llvm::Function& address, llvm::GlobalVariable& shadow) {
  llvm::IRBuilder<> ir(address.getContext());
  llvm::convertUsersOfConstantsToInstructions({&shadow});
  for (llvm::Use& use : llvm::make_early_inc_range(shadow.uses())) {
    auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) return false;
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
    ir.SetInsertPoint(phi == nullptr ? user : phi->getIncomingBlock(use)->getTerminator());
    use.set(ir.CreateCall(&address));
  }
  return true;
}

}  // namespace

bool IsCudaManaged(const clang::Decl& declaration) {
  const auto* section = declaration.getAttr<clang::SectionAttr>();
  return section != nullptr && section->getName() == kManagedSection;
}

bool RegisterAsManaged(llvm::CallInst& registration) {
  llvm::Module& module = *registration.getModule();
  llvm::IRBuilder<> ir(module.getContext());
  llvm::PointerType* pointer_type = ir.getPtrTy();
  auto* shadow = llvm::cast<llvm::GlobalVariable>(registration.getArgOperand(1));
  auto* pointer =
      new llvm::GlobalVariable(module, pointer_type, false, llvm::GlobalValue::InternalLinkage,
                               llvm::ConstantPointerNull::get(pointer_type));
  registration.setArgOperand(1, pointer);
  registration.setCalledFunction(
      module.getOrInsertFunction("__cudaRegisterManagedVar", registration.getFunctionType()));

  // The variable gets its address when the runtime loads the module, which it does lazily.
  llvm::Function* address =
      llvm::Function::Create(llvm::FunctionType::get(pointer_type, false),
                             llvm::GlobalValue::InternalLinkage, NameOfAccessor(*shadow), module);
  llvm::BasicBlock* entry = llvm::BasicBlock::Create(ir.getContext(), "", address);
  llvm::BasicBlock* load = llvm::BasicBlock::Create(ir.getContext(), "", address);
  llvm::BasicBlock* done = llvm::BasicBlock::Create(ir.getContext(), "", address);
  ir.SetInsertPoint(entry);
  ir.CreateCondBr(ir.CreateIsNull(ir.CreateLoad(pointer_type, pointer)), load, done);
  ir.SetInsertPoint(load);
  ir.CreateCall(module.getOrInsertFunction("__cudaInitModule", ir.getInt8Ty(), pointer_type),
                ir.CreateLoad(pointer_type, module.getNamedGlobal("__cuda_gpubin_handle")));
  ir.CreateBr(done);
  ir.SetInsertPoint(done);
  ir.CreateRet(ir.CreateLoad(pointer_type, pointer));

  return ReachThrough(*address, *shadow);
}

bool ShareManagedVariable(llvm::GlobalVariable& shadow) {
  llvm::Module& module = *shadow.getParent();
  auto* address = llvm::cast<llvm::Function>(
      module
          .getOrInsertFunction(NameOfAccessor(shadow),
                               llvm::PointerType::get(module.getContext(), 0))
          .getCallee());
  address->setLinkage(shadow.getLinkage());
  address->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return ReachThrough(*address, shadow);
}

}  // namespace hotjit::compiler
