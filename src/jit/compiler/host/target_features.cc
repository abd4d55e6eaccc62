#include "src/jit/compiler/host/target_features.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>

namespace hotjit::compiler {
namespace {

constexpr const char* kFeatures = "target-features";
constexpr uint64_t kSseBits = 128;

size_t CountFeatures(const llvm::Function& function) {
  return function.getFnAttribute(kFeatures).getValueAsString().count('+');
}

// Returns whether `from` had more.
bool TakeWiderTarget(const llvm::Function& from, llvm::Function& to) {
  if (CountFeatures(from) <= CountFeatures(to)) return false;
  for (const char* name : {kFeatures, "target-cpu", "tune-cpu"}) {
    if (from.hasFnAttribute(name)) to.addFnAttr(from.getFnAttribute(name));
  }
  return true;
}

bool IsOutlined(const llvm::Function& function) {
  return function.hasLocalLinkage() && function.getName().contains(".omp");
}

void PassOnToRegions(llvm::Function& parent) {
  for (llvm::Instruction& instruction : llvm::instructions(parent)) {
    for (llvm::Value* operand : instruction.operands()) {
      auto* region = llvm::dyn_cast<llvm::Function>(operand);
      if (region != nullptr && IsOutlined(*region) && TakeWiderTarget(parent, *region))
        PassOnToRegions(*region);
    }
  }
}

// The width of a vector, or of a struct that holds only one. For other types, 0.
uint64_t VectorBits(const llvm::Type* type) {
  while (type != nullptr && type->isStructTy() && type->getStructNumElements() == 1)
    type = type->getStructElementType(0);
  return type != nullptr && type->isVectorTy() ? type->getPrimitiveSizeInBits().getFixedValue() : 0;
}

// Returns whether it has changed a function. Arguments need nothing, since they are in memory.
bool AgreeWithCallees(llvm::Function& caller) {
  bool has_changed = false;
  for (llvm::Instruction& instruction : llvm::instructions(caller)) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
    llvm::Function* callee = call == nullptr ? nullptr : call->getCalledFunction();
    if (callee == nullptr || callee->isIntrinsic()) continue;
    const bool returns_vector = VectorBits(call->getType()) > kSseBits;
    if (returns_vector || callee->hasFnAttribute(llvm::Attribute::AlwaysInline))
      has_changed |= TakeWiderTarget(*callee, caller);
    if (returns_vector) has_changed |= TakeWiderTarget(caller, *callee);
  }
  return has_changed;
}

// The flag with which Clang would call the function as GCC does. Null if it does so already.
const char* FlagForCalling(const llvm::Function& function) {
  const llvm::StringRef features = function.getFnAttribute(kFeatures).getValueAsString();
  for (const llvm::Argument& argument : function.args()) {
    const uint64_t bits = VectorBits(argument.getPointeeInMemoryValueType());
    if (bits == 2 * kSseBits && features.contains("+avx")) return "-mavx";
    if (bits == 4 * kSseBits && features.contains("+avx512f")) return "-mavx512f";
  }
  return nullptr;
}

}  // namespace

void PassOnTargetFeatures(TranslationUnit& unit) {
  if (unit.compiler().getLangOpts().OpenMP != 0) llvm::for_each(unit.module(), PassOnToRegions);
  for (bool has_changed = unit.source().settles_targets_in_ir; std::exchange(has_changed, false);) {
    for (llvm::Function& function : unit.module()) has_changed |= AgreeWithCallees(function);
  }
}

std::vector<VectorCall> FindVectorCalls(const TranslationUnit& unit) {
  std::vector<VectorCall> calls;
  for (const llvm::Function& function : unit.module()) {
    const char* flag = function.isDeclaration() ? FlagForCalling(function) : nullptr;
    if (flag == nullptr) continue;
    const clang::ValueDecl* declaration = unit.DeclarationOf(function.getName());
    calls.push_back(
        {function.getName().str(),
         declaration == nullptr
             ? Place()
             : PlaceOf(declaration->getLocation(), unit.compiler().getSourceManager()),
         "'" + llvm::demangle(function.getName()) +
             "' is a library's and passes vectors by value, for which a target pragma or "
             "attribute is not enough in Clang; add the flag " +
             flag});
  }
  return calls;
}

}  // namespace hotjit::compiler
