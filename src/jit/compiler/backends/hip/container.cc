#include "src/jit/compiler/backends/hip/backend.h"
#include "src/jit/compiler/backends/hip/code_object.h"
#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {
namespace {

class OffloadBundle : public DeviceContainer {
 public:
  std::string Pack(const std::vector<DeviceCode>& codes) const override {
    return MakeOffloadBundle(codes);
  }
  const char* section() const override { return ".hip_fatbin"; }
  unsigned alignment() const override { return kCodeObjectAlignment; }

  // Clang defines this symbol in every unit. With no unit ids, their names would clash in the link.
  void CorrectRegistration(TranslationUnit& unit) const override {
    if (llvm::GlobalVariable* id = unit.module().getNamedGlobal("__hip_cuid_")) {
      id->setLinkage(llvm::GlobalValue::InternalLinkage);
    }
  }
};

}  // namespace

const DeviceContainer& HipContainer() {
  static const OffloadBundle kContainer;
  return kContainer;
}

}  // namespace hotjit::compiler
