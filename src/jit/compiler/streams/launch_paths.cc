#include "src/jit/compiler/streams/launch_paths.h"

#include "src/jit/compiler/exports/wrapper_writer.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Its caller catches what it throws.
bool IsEntryPoint(llvm::StringRef name) {
  return name.starts_with(kWrapperPrefix) || HasLibraryPrefix(name, &LibraryNames::entry_points);
}

}  // namespace

bool NeverThrows(const llvm::Function& function, const TranslationUnit& unit) {
  const llvm::StringRef name = function.getName();
  if (IsEntryPoint(name)) return false;
  if (function.doesNotThrow()) {
    const clang::ValueDecl* declaration = unit.DeclarationOf(name);
    if (declaration == nullptr || unit.origins().IsUser(declaration->getLocation())) return true;
  }
  const auto starts_thread = [](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    return call != nullptr &&
           IsOneOf(call->getCalledOperand()->getName(), {"pthread_create", "thrd_create"});
  };
  return name.starts_with("_ZNSt6thread11_State_impl") ||
         llvm::any_of(function.users(), starts_thread);
}

bool MayBeForCCallers(const llvm::Function& function, const TranslationUnit& unit) {
  const llvm::StringRef name = function.getName();
  return !name.starts_with("_Z") && !function.hasLocalLinkage() && !IsEntryPoint(name) &&
         KernelOf(&function, unit) == nullptr;
}

bool IsPointedTo(const llvm::Function& function) {
  return llvm::any_of(function.uses(), [&](const llvm::Use& use) {
    const auto* user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
    if (user == nullptr) return true;
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    if ((call != nullptr && call->isCallee(&use)) || user->getFunction() == &function) return false;
    const llvm::StringRef name = user->getFunction()->getName();
    return !name.contains("_register_globals") && !HasLibraryPart(name, &LibraryNames::registrars);
  });
}

const clang::ValueDecl* KernelOf(const llvm::Value* value, const TranslationUnit& unit) {
  const bool is_global = llvm::isa_and_nonnull<llvm::GlobalValue>(value);
  const clang::ValueDecl* declaration = is_global ? unit.DeclarationOf(value->getName()) : nullptr;
  return declaration != nullptr && IsKernel(*declaration) ? declaration : nullptr;
}

bool IsConfiguration(const llvm::Function& function) {
  return function.getName().starts_with("__") &&
         function.getName().ends_with("PushCallConfiguration");
}

bool IsLaunch(const llvm::Function& function, const TranslationUnit& unit) {
  if (!function.getReturnType()->isIntegerTy(32)) return false;
  if (IsConfiguration(function)) return true;
  if (!RuntimeNameOf(function, unit).contains("Launch")) return false;
  // The user's own functions may have such names too.
  const clang::ValueDecl* declaration = unit.DeclarationOf(function.getName());
  return declaration == nullptr ||
         !unit.origins().IsUser(declaration->getCanonicalDecl()->getLocation());
}

bool NeedsDeviceCode(const llvm::Function& function, const TranslationUnit& unit) {
  if (!unit.session().job.request.switches.lazy_kernels || !function.isDeclaration()) return false;
  return function.getName() == "HotjitLaunch" ||
         HasAnyPart(RuntimeNameOf(function, unit), {"Launch", "Func", "Kernel", "Occupancy",
                                                    "Symbol", "AddNode", "NodeSetParams"});
}

}  // namespace hotjit::compiler
