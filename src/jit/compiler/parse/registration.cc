#include "src/jit/compiler/parse/registration.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "src/jit/compiler/backends/backend.h"

namespace hotjit::compiler {
namespace {

// The arguments of the runtime's functions that register an entity, and a field of the struct
// that points to the fat binary.
constexpr unsigned kHostAddress = 1;
constexpr unsigned kDeviceName = 3;
constexpr unsigned kFatbinField = 2;

void RegisterFirst(llvm::Module& module, const std::string& constructor) {
  llvm::transformGlobalCtors(module, [&](llvm::Constant* entry) -> llvm::Constant* {
    llvm::Constant* function = entry->getAggregateElement(1U);
    if (function->getName() != constructor) return entry;
    return llvm::ConstantStruct::get(
        llvm::cast<llvm::StructType>(entry->getType()),
        {llvm::ConstantInt::get(entry->getAggregateElement(0U)->getType(), kRegistrationPriority),
         function, entry->getAggregateElement(2U)});
  });
}

llvm::Constant* Declare(llvm::Module& module, const std::string& symbol) {
  auto* global = llvm::cast<llvm::GlobalVariable>(
      module.getOrInsertGlobal(symbol, llvm::Type::getInt8Ty(module.getContext())));
  global->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return global;
}

// Otherwise the linker keeps one unit's stub of a kernel template, and all launch that unit's code.
void KeepStubPrivate(llvm::Value& host_address) {
  auto* stub = llvm::dyn_cast<llvm::Function>(&host_address);
  if (stub == nullptr || !stub->hasLinkOnceLinkage()) return;
  stub->setComdat(nullptr);
  stub->setLinkage(llvm::GlobalValue::InternalLinkage);
}

std::vector<DeviceEntity> DetachNames(TranslationUnit& unit, llvm::Function& register_all) {
  const Job& job = unit.session().job;
  std::vector<DeviceEntity> entities;
  for (llvm::Instruction& instruction :
       llvm::make_early_inc_range(llvm::instructions(register_all))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (call == nullptr) continue;
    llvm::Value* host_address = call->getArgOperand(kHostAddress);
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
    call->replaceUsesOfWith(clang_name,
                            Declare(unit.module(), SymbolOfEntityName(unit, entities.size())));
    entities.push_back(
        {entity,
         llvm::cast<llvm::ConstantDataArray>(clang_name->getInitializer())->getAsCString().str()});
    if (job.request.switches.static_stubs) KeepStubPrivate(*host_address);
    BackendOf(job).container.CorrectRegistrationOf(*entity, *call, unit);
  }
  return entities;
}

}  // namespace

std::string SymbolOfFatBinary(const TranslationUnit& unit) {
  return unit.source().symbol_prefix + "_fatbin";
}

std::string SymbolOfEntityName(const TranslationUnit& unit, size_t entity) {
  return unit.source().symbol_prefix + "_name" + std::to_string(entity);
}

std::vector<DeviceEntity> DetachRegistration(TranslationUnit& unit) {
  llvm::Module& module = unit.module();
  const GpuBackend& backend = BackendOf(unit.session().job);
  backend.container.CorrectRegistration(unit);
  const std::string prefix = std::string("__") + backend.names.runtime;
  std::vector<DeviceEntity> entities;
  if (llvm::Function* register_all = module.getFunction(prefix + "_register_globals")) {
    entities = DetachNames(unit, *register_all);
  }
  if (llvm::GlobalVariable* wrapper = module.getNamedGlobal(prefix + "_fatbin_wrapper")) {
    auto* placeholder = llvm::cast<llvm::GlobalVariable>(
        wrapper->getInitializer()->getAggregateElement(kFatbinField));
    placeholder->replaceAllUsesWith(Declare(module, SymbolOfFatBinary(unit)));
    placeholder->eraseFromParent();
    RegisterFirst(module, prefix + "_module_ctor");
  }
  return entities;
}

}  // namespace hotjit::compiler
