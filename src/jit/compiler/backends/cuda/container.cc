#include "src/jit/compiler/backends/cuda/backend.h"
#include "src/jit/compiler/backends/cuda/fatbin.h"
#include "src/jit/compiler/backends/cuda/managed_variables.h"
#include "src/jit/compiler/backends/cuda/program_registration.h"
#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {
namespace {

class Fatbin : public DeviceContainer {
 public:
  std::string Pack(const std::vector<DeviceCode>& codes) const override {
    return MakeFatbin(codes);
  }
  const char* section() const override { return ".nv_fatbin"; }
  unsigned alignment() const override { return 8; }

  void CorrectRegistration(TranslationUnit& unit) const override {
    if (!unit.session().job.request.switches.relocatable) RefuseExternVariables(unit);
  }

  void CorrectRegistrationOf(const clang::ValueDecl& entity, llvm::CallInst& call,
                             TranslationUnit& unit) const override {
    if (!IsManaged(entity) || RegisterAsManaged(call)) return;
    unit.session().report.Fail({PlaceOf(entity.getLocation(), unit.compiler().getSourceManager()),
                                kManagedAddressIsNoConstant});
  }

  bool IsManaged(const clang::ValueDecl& entity) const override { return IsCudaManaged(entity); }
};

}  // namespace

const DeviceContainer& CudaContainer() {
  static const Fatbin kContainer;
  return kContainer;
}

}  // namespace hotjit::compiler
