#ifndef HOTJIT_JIT_COMPILER_HOST_TARGET_FEATURES_H_
#define HOTJIT_JIT_COMPILER_HOST_TARGET_FEATURES_H_

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Clang compiles OpenMP regions, the initialisers of globals and precompiled templates for the
// unit's target, whatever the target of the code that they belong to. This gives a region its
// function's target. If Clang has refused a call that passes a vector between two targets, and the
// unit was parsed again without that check, it also gives both sides the wider one.
void PassOnTargetFeatures(TranslationUnit& unit);

// Clang passes a vector in memory unless the whole unit is for its instruction set, and GCC passes
// it in a register. So such a call is an error if it leaves the module.
struct VectorCall {
  std::string callee;
  Place place;
  std::string error;
};
HOTJIT_FIELDS(VectorCall, callee, place, error)

// Those that leave the unit.
std::vector<VectorCall> FindVectorCalls(const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_HOST_TARGET_FEATURES_H_
