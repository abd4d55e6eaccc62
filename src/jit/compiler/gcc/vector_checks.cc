#include "src/jit/compiler/gcc/vector_checks.h"

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr const char* kAttribute = "target-features";
const std::string kWidest = "+avx512f";

}  // namespace

void PretendWidestVectors(clang::TargetOptions& options) {
  for (const char* feature : {"avx", "avx512f"}) options.FeatureMap[feature] = true;
  // Clang copies this list to each function that has no target of its own. No real list names a
  // feature twice, so those functions can be told afterwards.
  Append(options.Features, {kWidest, kWidest});
}

void StopPretending(clang::TargetOptions& options, llvm::Module* module) {
  options.Features.resize(options.Features.size() - 2);
  if (module == nullptr) return;
  for (llvm::Function& function : *module) {
    if (function.getFnAttribute(kAttribute).getValueAsString().contains(kWidest + "," + kWidest))
      function.addFnAttr(kAttribute, Join(options.Features, ","));
  }
}

}  // namespace hotjit::compiler
