#include "src/jit/compiler/gpu/registration.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/gpu/cuda/managed_variables.h"

namespace hotjit::compiler {
namespace {

// The arguments of __cudaRegisterFunction and its kin, and a field of the wrapper.
constexpr unsigned kHostAddress = 1;
constexpr unsigned kDeviceName = 3;
constexpr unsigned kFatbinField = 2;

// The user's static initialisers may launch kernels, so registration must come before them.
void RegisterFirst(llvm::Module& module, const std::string& constructor) {
  constexpr int kEarliestPriority = 101;
  llvm::transformGlobalCtors(module, [&](llvm::Constant* entry) -> llvm::Constant* {
    llvm::Constant* function = entry->getAggregateElement(1U);
    if (function->getName() != constructor) return entry;
    return llvm::ConstantStruct::get(
        llvm::cast<llvm::StructType>(entry->getType()),
        {llvm::ConstantInt::get(entry->getAggregateElement(0U)->getType(), kEarliestPriority),
         function, entry->getAggregateElement(2U)});
  });
}

llvm::GlobalVariable* Define(llvm::Module& module, const std::string& name, llvm::StringRef bytes) {
  llvm::Constant* content =
      llvm::ConstantDataArray::getString(module.getContext(), bytes, /*AddNull=*/false);
  auto* global =
      llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(name, content->getType()));
  global->setInitializer(content);
  global->setConstant(true);
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return global;
}

}  // namespace

std::string Registration::SymbolFor(const std::string& part) const {
  return "hotjit_unit" + std::to_string(unit_.index()) + "_" + part;
}

llvm::Constant* Registration::Declare(const std::string& part) {
  llvm::Module& module = unit_.module();
  auto* global = llvm::cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(SymbolFor(part), llvm::Type::getInt8Ty(module.getContext())));
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return global;
}

Registration::Registration(TranslationUnit& unit) : unit_(unit) {
  llvm::Module& module = unit.module();
  // Clang defines this in each HIP unit, and we give it no id to tell them apart by.
  if (llvm::GlobalVariable* id = module.getNamedGlobal("__hip_cuid_"))
    id->setLinkage(llvm::GlobalValue::InternalLinkage);
  const std::string prefix = std::string("__") + GpuBackend::Of(unit.session().job).names().runtime;
  if (llvm::Function* register_all = module.getFunction(prefix + "_register_globals")) {
    for (llvm::Instruction& instruction :
         llvm::make_early_inc_range(llvm::instructions(*register_all))) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call == nullptr) continue;
      const llvm::Value* host_address = call->getArgOperand(kHostAddress);
      const clang::ValueDecl* entity = unit.DeclarationOf(host_address->getName());
      if (entity == nullptr) {
        unit.session().report.Fail(
            {{}, "cannot register '" + host_address->getName().str() + "' with the GPU runtime"});
      }
      // A library's table that no host code names need not even be in the device half.
      if (llvm::isa<clang::VarDecl>(entity) && host_address->hasOneUse() &&
          !unit.origins().IsUser(entity->getLocation())) {
        call->eraseFromParent();
        continue;
      }
      auto* clang_name = llvm::cast<llvm::GlobalVariable>(call->getArgOperand(kDeviceName));
      clang_symbols_.emplace_back(
          llvm::cast<llvm::ConstantDataArray>(clang_name->getInitializer())->getAsCString());
      call->replaceUsesOfWith(clang_name, Declare("name" + std::to_string(entities_.size())));
      entities_.push_back(entity);
      auto* stub = llvm::dyn_cast<llvm::Function>(call->getArgOperand(kHostAddress));
      if (unit.session().job.request.has_static_stubs && stub != nullptr &&
          stub->hasLinkOnceLinkage()) {
        stub->setComdat(nullptr);
        stub->setLinkage(llvm::GlobalValue::InternalLinkage);
      }
      if (IsCudaManaged(*entity) && !RegisterAsManaged(*call)) {
        unit.session().report.Fail(
            {PlaceOf(entity->getLocation(), unit.compiler().getSourceManager()),
             "the address of a __managed__ variable is not a constant"});
      }
    }
  }
  llvm::GlobalVariable* wrapper = module.getNamedGlobal(prefix + "_fatbin_wrapper");
  if (wrapper == nullptr) return;
  auto* placeholder = llvm::cast<llvm::GlobalVariable>(
      wrapper->getInitializer()->getAggregateElement(kFatbinField));
  placeholder->replaceAllUsesWith(Declare("fatbin"));
  placeholder->eraseFromParent();
  RegisterFirst(module, prefix + "_module_ctor");
}

std::string Registration::EmitObject(const std::string& fatbin,
                                     const std::vector<std::string>& symbols) {
  const llvm::Module& host = unit_.module();
  llvm::Module module("device_code", host.getContext());
  module.setTargetTriple(host.getTargetTriple());
  module.setDataLayout(host.getDataLayout());
  const GpuBackend::Names names = GpuBackend::Of(unit_.session().job).names();
  llvm::GlobalVariable* image = Define(module, SymbolFor("fatbin"), fatbin);
  image->setSection(names.bundle_section);
  image->setAlignment(llvm::Align(names.bundle_alignment));
  for (size_t i = 0; i < symbols.size(); ++i)
    Define(module, SymbolFor("name" + std::to_string(i)), symbols[i] + '\0');
  return unit_.EmitDataObject(module);
}

}  // namespace hotjit::compiler
