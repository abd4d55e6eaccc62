#include "src/jit/compiler/host/host_objects.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

#include "src/jit/compiler/exports/wrapper_writer.h"
#include "src/jit/compiler/frontend/file_watch.h"
#include "src/jit/compiler/headers/support_object.h"
#include "src/jit/compiler/host/openmp_schedules.h"

namespace hotjit::compiler {
namespace {

// Inlining the user's function into its wrapper would compile it twice, and hide it from profilers.
void KeepCalleesOutOfWrappers(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!function.getName().starts_with(kWrapperPrefix)) continue;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      const llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
      if (callee != nullptr && callee->isStrongDefinitionForLinker() &&
          !callee->hasLocalLinkage()) {
        call->setIsNoInline();
      }
    }
  }
}

// Every CUB source gets hundreds of weak functions from the toolkit's profiling headers. Any unit
// that uses one has its own copy, so the unused ones need not be compiled.
void MakeToolkitsWeakSymbolsOptional(TranslationUnit& unit) {
  for (llvm::GlobalObject& global : unit.module().global_objects()) {
    if (!global.hasWeakAnyLinkage() || !global.hasHiddenVisibility()) continue;
    const clang::ValueDecl* declaration = unit.DeclarationOf(global.getName());
    if (declaration != nullptr &&
        unit.origins().Of(declaration->getLocation()).origin == Origin::kToolkit) {
      global.setLinkage(llvm::GlobalValue::LinkOnceAnyLinkage);
    }
  }
}

std::string EmitHostObject(TranslationUnit& unit) {
  llvm::Module& module = unit.module();
  KeepCalleesOutOfWrappers(module);
  MakeToolkitsWeakSymbolsOptional(unit);
  AvoidBalancedChunks(module);
  FileWatch watch;  // inline assembly can read files
  std::string object = unit.EmitObject(module, unit.compiler().getCodeGenOpts());
  watch.FinishInto(unit.session().recorder);
  return object;
}

}  // namespace

HostObjects EmitHostObjects(Units& units) {
  HostObjects host;
  for (TranslationUnit& unit : units) {
    PassOnTargetFeatures(unit);
    llvm::append_range(host.vector_calls, FindVectorCalls(unit));
    host.objects.push_back(EmitHostObject(unit));
    const std::string_view support = SupportOf(unit.prelude()).support_object;
    if (!support.empty()) host.support_objects.emplace(support);
  }
  return host;
}

}  // namespace hotjit::compiler
