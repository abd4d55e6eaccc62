#include "src/jit/compiler/backends/cuda/device_ir.h"

#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "src/jit/compiler/backends/cuda/managed_variables.h"

namespace hotjit::compiler {
namespace {

void MarkAsManaged(llvm::GlobalVariable& variable) {
  llvm::LLVMContext& context = variable.getContext();
  variable.setSection("");
  variable.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(llvm::MDNode::get(
          context, {llvm::ValueAsMetadata::get(&variable), llvm::MDString::get(context, "managed"),
                    llvm::ValueAsMetadata::get(
                        llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), 1))}));
}

// In relocatable code, Clang makes a private kernel or variable public under a longer name, which
// the host pass does not know. The link gives it a name of its own if it needs one.
void KeepPrivate(llvm::Module& module) {
  std::vector<llvm::GlobalValue*> kept;
  std::vector<llvm::GlobalValue*> replaced;
  for (llvm::GlobalValue& value : module.global_values()) {
    for (const char* mark : {"__static__", "__intern__"}) {
      const auto [name, hash] = value.getName().rsplit(mark);
      if (value.isDeclaration() || hash.empty() || !llvm::all_of(hash, llvm::isHexDigit)) continue;
      // A function that came before host code first named the variable still has the short name.
      if (llvm::GlobalValue* earlier = module.getNamedValue(name)) {
        earlier->replaceAllUsesWith(&value);
        earlier->setName("");
        replaced.push_back(earlier);
      }
      value.setName(name.str());
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
      kept.push_back(&value);
      break;
    }
  }
  for (llvm::GlobalValue* value : replaced) value->eraseFromParent();
  if (!kept.empty()) llvm::appendToCompilerUsed(module, kept);
}

// device_nv_intrinsics.h writes the attributes that Clang lacks as annotations of the same names.
void ApplyAnnotations(llvm::Module& module) {
  const llvm::GlobalVariable* all = module.getNamedGlobal("llvm.global.annotations");
  if (all == nullptr) return;
  constexpr unsigned kArgumentsField = 4;
  for (const llvm::Use& entry : all->getInitializer()->operands()) {
    const auto field = [&](unsigned index) {
      return llvm::cast<llvm::User>(entry.get())->getOperand(index)->stripPointerCasts();
    };
    auto* kernel = llvm::dyn_cast<llvm::Function>(field(0));
    llvm::StringRef name;
    if (kernel == nullptr || !llvm::getConstantStringInfo(field(1), name) ||
        !name.starts_with("nvvm."))
      continue;
    std::vector<std::string> numbers;
    if (const auto* arguments = llvm::dyn_cast<llvm::GlobalVariable>(field(kArgumentsField))) {
      const llvm::Constant* values = arguments->getInitializer();
      for (unsigned i = 0; i < values->getType()->getNumContainedTypes(); ++i) {
        if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(values->getAggregateElement(i)))
          numbers.push_back(std::to_string(number->getZExtValue()));
      }
    }
    kernel->addFnAttr(name, llvm::join(numbers, ","));
  }
}

struct Correction : llvm::PassInfoMixin<Correction> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*all*/) {
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (variable.getSection() == kManagedSection) MarkAsManaged(variable);
    }
    KeepPrivate(module);
    ApplyAnnotations(module);
    return llvm::PreservedAnalyses::none();
  }
};

struct Placement : llvm::PassInfoMixin<Placement> {
  llvm::PreservedAnalyses run(llvm::Function& function,
                              llvm::FunctionAnalysisManager& /*all*/) const {
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      const llvm::DILocation* place = instruction.getDebugLoc();
      while (place != nullptr && IsSystems(*place)) place = place->getInlinedAt();
      if (place != nullptr) instruction.setDebugLoc(place);
    }
    return llvm::PreservedAnalyses::all();
  }

  bool IsSystems(const llvm::DILocation& place) const {
    llvm::SmallString<256> path = place.getFilename();
    llvm::sys::path::make_absolute(place.getDirectory(), path);
    return llvm::any_of(search->UserEntries, [&](const clang::HeaderSearchOptions::Entry& folder) {
      return folder.Group > clang::frontend::Angled && path.starts_with(folder.Path + "/");
    });
  }

  const clang::HeaderSearchOptions* search;
};

}  // namespace

void CorrectDeviceIr(clang::CompilerInstance& compiler) {
  compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back([](llvm::PassBuilder& builder) {
    builder.registerPipelineStartEPCallback(
        [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
          passes.addPass(Correction());
        });
  });
}

void PlaceCodeAtUsersLines(clang::CompilerInstance& compiler) {
  const Placement placement = {{}, &compiler.getHeaderSearchOpts()};
  compiler.getCodeGenOpts().PassBuilderCallbacks.emplace_back([=](llvm::PassBuilder& builder) {
    builder.registerOptimizerLastEPCallback([=](llvm::ModulePassManager& passes, auto... /*how*/) {
      passes.addPass(llvm::createModuleToFunctionPassAdaptor(Placement(placement)));
    });
  });
}

}  // namespace hotjit::compiler
