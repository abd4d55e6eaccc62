#include "src/jit/compiler/frontend/device_bodies.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/Stmt.h>
#include <clang/Frontend/MultiplexConsumer.h>

namespace hotjit::compiler {
namespace {

template <class Attribute>
bool HasWritten(const clang::Decl& declaration) {
  return llvm::any_of(declaration.specific_attrs<Attribute>(),
                      [](const Attribute* attribute) { return !attribute->isImplicit(); });
}

// Clang writes a kernel's launch stub only if the kernel has a body.
void GiveEmptyBody(clang::Decl* declaration) {
  clang::FunctionDecl* kernel = declaration->getAsFunction();
  if (kernel == nullptr || !kernel->hasSkippedBody() || !IsKernel(*kernel)) return;
  kernel->setHasSkippedBody(false);
  kernel->setBody(clang::CompoundStmt::Create(kernel->getASTContext(), {}, {},
                                              kernel->getLocation(), kernel->getLocation()));
}

class BodySkipper : public clang::MultiplexConsumer {
 public:
  using MultiplexConsumer::MultiplexConsumer;

  bool shouldSkipFunctionBody(clang::Decl* declaration) override {
    const clang::FunctionDecl* function = declaration->getAsFunction();
    // A constructor and a destructor keep their bodies: a type may be __shared__ or __constant__
    // only if they are empty.
    if (function == nullptr || !IsDeviceOnly(*function) ||
        llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function)) {
      return false;
    }
    if (IsKernel(*function)) skipped_kernels_.push_back(declaration);
    return true;
  }

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    // Kernels inside a namespace are not in `group`, so they were noted when they were skipped.
    // Instantiations are in it, and Clang skipped their bodies without asking this class.
    for (clang::Decl* kernel : std::exchange(skipped_kernels_, {})) GiveEmptyBody(kernel);
    for (clang::Decl* declaration : group) GiveEmptyBody(declaration);
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

 private:
  std::vector<clang::Decl*> skipped_kernels_;
};

}  // namespace

bool IsKernel(const clang::Decl& declaration) {
  return declaration.hasAttr<clang::CUDAGlobalAttr>();
}

bool IsMarkedForDevice(const clang::Decl& declaration) {
  return IsKernel(declaration) || HasWritten<clang::CUDADeviceAttr>(declaration) ||
         HasWritten<clang::CUDAConstantAttr>(declaration) ||
         HasWritten<clang::CUDASharedAttr>(declaration) ||
         HasWritten<clang::HIPManagedAttr>(declaration);
}

bool IsDeviceOnly(const clang::FunctionDecl& function) {
  return IsMarkedForDevice(function) && !function.hasAttr<clang::CUDAHostAttr>();
}

std::unique_ptr<clang::ASTConsumer> SkipDeviceBodies(std::unique_ptr<clang::ASTConsumer> consumer) {
  return std::make_unique<BodySkipper>(std::move(consumer));
}

}  // namespace hotjit::compiler
