#include "src/jit/compiler/streams/launch_paths.h"

#include <map>

#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// All that `next` leads to from `pending`, where a name with external linkage leads to every unit.
Values Closure(
    const Units& units, std::vector<const llvm::Value*> pending,
    llvm::function_ref<void(const llvm::Value&, std::vector<const llvm::Value*>&)> next) {
  Values reached;
  while (!pending.empty()) {
    const llvm::Value* value = pending.back();
    pending.pop_back();
    if (value == nullptr || !reached.insert(value).second) continue;
    next(*value, pending);
    const auto* global = llvm::dyn_cast<llvm::GlobalValue>(value);
    if (global == nullptr || global->hasLocalLinkage()) continue;
    for (const TranslationUnit& unit : units)
      pending.push_back(unit.module().getNamedValue(global->getName()));
  }
  return reached;
}

// Whether an exception that leaves `function` would end the process.
bool MustNotThrow(const llvm::Function& function, const TranslationUnit& unit, const Units& units) {
  const llvm::StringRef name = function.getName();
  if (function.isDeclaration() || HasLibraryPrefix(name, &LibraryNames::entry_points)) return false;
  const clang::ValueDecl* declaration = unit.DeclarationOf(name);
  if (function.doesNotThrow() &&
      (declaration == nullptr || unit.origins().IsUser(declaration->getLocation()))) {
    return true;
  }
  const auto starts_thread = [](const llvm::User* user) {
    const auto* call = llvm::dyn_cast<llvm::CallBase>(user);
    return call != nullptr &&
           IsOneOf(call->getCalledOperand()->getName(), {"pthread_create", "thrd_create"});
  };
  if (name.starts_with("_ZNSt6thread11_State_impl") ||
      llvm::any_of(function.users(), starts_thread))
    return true;
  // A C function that the module never names is for ctypes or the like.
  return !name.starts_with("_Z") && !function.hasLocalLinkage() &&
         llvm::all_of(units,
                      [&](const TranslationUnit& other) {
                        const llvm::Function* same = other.module().getFunction(name);
                        return same == nullptr || same->use_empty();
                      }) &&
         KernelOf(&function, unit) == nullptr;
}

// Whether the source's own code may call `function` through a pointer. The binding libraries do so
// too, but they catch what it throws.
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

// Types are compared as text, since each unit has its own.
std::string SpellType(const llvm::Type& type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

}  // namespace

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

Values FunctionsThatLaunch(const Units& units) {
  std::vector<const llvm::Value*> launches;
  for (const TranslationUnit& unit : units) {
    for (const llvm::Function& function : unit.module()) {
      if (IsLaunch(function, unit)) launches.push_back(&function);
    }
  }
  return Closure(units, launches,
                 [](const llvm::Value& value, std::vector<const llvm::Value*>& next) {
                   for (const llvm::User* user : value.users()) {
                     const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user);
                     next.push_back(instruction == nullptr ? user : instruction->getFunction());
                   }
                 });
}

Values FunctionsThatMustNotThrow(const Units& units, const Values& launching) {
  std::map<std::string, std::vector<const llvm::Value*>> pointed_to;
  std::vector<const llvm::Value*> roots;
  for (const TranslationUnit& unit : units) {
    for (const llvm::Function& function : unit.module()) {
      if (launching.contains(&function) && IsPointedTo(function))
        pointed_to[SpellType(*function.getFunctionType())].push_back(&function);
      if (MustNotThrow(function, unit, units)) roots.push_back(&function);
    }
  }
  return Closure(
      units, roots, [&](const llvm::Value& value, std::vector<const llvm::Value*>& next) {
        const auto* function = llvm::dyn_cast<llvm::Function>(&value);
        if (function == nullptr) return;
        for (const llvm::CallBase* call : CallsIn(const_cast<llvm::Function&>(*function))) {
          next.push_back(call->getCalledFunction());
          if (!call->isIndirectCall() || call->doesNotThrow()) continue;
          llvm::append_range(next,
                             std::exchange(pointed_to[SpellType(*call->getFunctionType())], {}));
        }
      });
}

}  // namespace hotjit::compiler
