#include "src/jit/compiler/backends/cuda/program_registration.h"

#include <clang/AST/Attr.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/managed_variables.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

// From fatbinary_section.h.
constexpr uint32_t kWrapperMagic = 0x466243B1;
constexpr uint32_t kLinkedWrapperVersion = 2;

// The device variable that `shadow` stands for in host code, or null.
const clang::VarDecl* DeviceVariableOf(const llvm::GlobalVariable& shadow,
                                       const TranslationUnit& unit) {
  const auto* variable =
      llvm::dyn_cast_or_null<clang::VarDecl>(unit.DeclarationOf(shadow.getName()));
  return variable != nullptr && IsMarkedForDevice(*variable) &&
                 !variable->hasAttr<clang::CUDASharedAttr>()
             ? variable
             : nullptr;
}

Place PlaceOfVariable(const clang::VarDecl& variable, const TranslationUnit& unit) {
  return PlaceOf(variable.getLocation(), unit.compiler().getSourceManager());
}

// Clang keeps each shadow private to its unit.
void ShareVariables(TranslationUnit& unit) {
  for (llvm::GlobalVariable& shadow : unit.module().globals()) {
    const clang::VarDecl* variable = DeviceVariableOf(shadow, unit);
    if (variable == nullptr || !variable->isExternallyVisible()) continue;
    if (shadow.hasLocalLinkage()) {
      const bool is_unique =
          variable->getASTContext().GetGVALinkageForVariable(variable) == clang::GVA_StrongExternal;
      shadow.setLinkage(is_unique ? llvm::GlobalValue::ExternalLinkage
                                  : llvm::GlobalValue::WeakAnyLinkage);
      shadow.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
    if (IsCudaManaged(*variable) && !ShareManagedVariable(shadow))
      unit.session().report.Fail({PlaceOfVariable(*variable, unit), kManagedAddressIsNoConstant});
  }
}

llvm::Function* FunctionThatRegisters(const TranslationUnit& unit, llvm::Module& module) {
  llvm::IRBuilder<> ir(module.getContext());
  auto* function =
      llvm::cast<llvm::Function>(module
                                     .getOrInsertFunction(unit.source().symbol_prefix + "_register",
                                                          ir.getVoidTy(), ir.getPtrTy())
                                     .getCallee());
  function->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return function;
}

llvm::GlobalVariable* DefineData(llvm::Module& module, llvm::Constant* content,
                                 llvm::StringRef section) {
  auto* data = new llvm::GlobalVariable(module, content->getType(), /*isConstant=*/true,
                                        llvm::GlobalValue::InternalLinkage, content);
  data->setSection(section);
  data->setAlignment(llvm::Align(8));
  return data;
}

llvm::Constant* DefineWrapper(const std::string& linked,
                              const std::vector<std::string>& relocatable, llvm::Module& module) {
  llvm::IRBuilder<> ir(module.getContext());
  const auto define = [&](const std::string& bytes, const char* section) {
    return DefineData(module, llvm::ConstantDataArray::getString(ir.getContext(), bytes, false),
                      section);
  };
  std::vector<llvm::Constant*> parts;
  parts.reserve(relocatable.size() + 1);
  for (const std::string& part : relocatable) parts.push_back(define(part, "__nv_relfatbin"));
  parts.push_back(llvm::ConstantPointerNull::get(ir.getPtrTy()));
  llvm::Constant* list = DefineData(
      module, llvm::ConstantArray::get(llvm::ArrayType::get(ir.getPtrTy(), parts.size()), parts),
      "");
  return DefineData(
      module,
      llvm::ConstantStruct::getAnon({ir.getInt32(kWrapperMagic), ir.getInt32(kLinkedWrapperVersion),
                                     define(linked, ".nv_fatbin"), list}),
      ".nvFatBinSegment");
}

}  // namespace

void RegisterWithProgram(TranslationUnit& unit) {
  llvm::Module& module = unit.module();
  if (llvm::Function* constructor = module.getFunction("__cuda_module_ctor")) {
    llvm::transformGlobalCtors(module, [&](llvm::Constant* entry) {
      return entry->getAggregateElement(1U) == constructor ? nullptr : entry;
    });
    constructor->removeDeadConstantUsers();
    constructor->eraseFromParent();
    module.getFunction("__cuda_module_dtor")->eraseFromParent();
    module.getNamedGlobal("__cuda_fatbin_wrapper")->eraseFromParent();
  }
  llvm::Function* function = FunctionThatRegisters(unit, module);
  llvm::IRBuilder<> ir(llvm::BasicBlock::Create(module.getContext(), "", function));
  if (llvm::Function* register_all = module.getFunction("__cuda_register_globals")) {
    ir.CreateStore(function->getArg(0), module.getNamedGlobal("__cuda_gpubin_handle"));
    ir.CreateCall(register_all, {function->getArg(0)});
  }
  ir.CreateRetVoid();
  ShareVariables(unit);
}

void DefineProgram(const std::string& linked, const std::vector<std::string>& relocatable,
                   const std::vector<CompiledHalf>& halves, llvm::Module& module) {
  llvm::IRBuilder<> ir(module.getContext());
  const auto begin = [&](const char* name) {
    llvm::Function* function =
        llvm::Function::Create(llvm::FunctionType::get(ir.getVoidTy(), false),
                               llvm::GlobalValue::InternalLinkage, name, module);
    ir.SetInsertPoint(llvm::BasicBlock::Create(ir.getContext(), "", function));
    return function;
  };
  const auto call = [&](const char* name, llvm::Type* result, llvm::Value* argument) {
    return ir.CreateCall(module.getOrInsertFunction(name, result, ir.getPtrTy()), {argument});
  };
  auto* kept_handle = new llvm::GlobalVariable(module, ir.getPtrTy(), /*isConstant=*/false,
                                               llvm::GlobalValue::InternalLinkage,
                                               llvm::ConstantPointerNull::get(ir.getPtrTy()));
  llvm::Function* unregister = begin("hotjit_unregister_program");
  call("__cudaUnregisterFatBinary", ir.getVoidTy(), ir.CreateLoad(ir.getPtrTy(), kept_handle));
  ir.CreateRetVoid();

  llvm::appendToGlobalCtors(module, begin("hotjit_register_program"), kRegistrationPriority);
  llvm::Value* handle =
      call("__cudaRegisterFatBinary", ir.getPtrTy(), DefineWrapper(linked, relocatable, module));
  ir.CreateStore(handle, kept_handle);
  for (const CompiledHalf& compiled : halves)
    ir.CreateCall(FunctionThatRegisters(*compiled.half.unit, module), {handle});
  call("__cudaRegisterFatBinaryEnd", ir.getVoidTy(), handle);
  call("atexit", ir.getInt32Ty(), unregister);
  ir.CreateRetVoid();
}

void RefuseExternVariables(const TranslationUnit& unit) {
  for (const llvm::GlobalVariable& shadow : unit.module().globals()) {
    if (!shadow.isDeclaration() || shadow.use_empty()) continue;
    const clang::VarDecl* variable = DeviceVariableOf(shadow, unit);
    if (variable == nullptr || !unit.origins().IsUser(variable->getLocation())) continue;
    unit.session().report.Fail(
        {PlaceOfVariable(*variable, unit),
         "undefined device variable '" + SpellName(*variable) + "'" + kIfDefinedElsewhere});
  }
}

}  // namespace hotjit::compiler
