#include "src/jit/compiler/variants/references.h"

#include <llvm/IR/InstIterator.h>

#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/slice/device_names.h"
#include "src/jit/compiler/variants/constants.h"

namespace hotjit::compiler {
namespace {

void AddOperands(const llvm::User& user, llvm::SmallPtrSetImpl<const llvm::Value*>& seen,
                 std::vector<const llvm::GlobalValue*>& found) {
  for (const llvm::Value* operand : user.operand_values()) {
    if (!llvm::isa_and_nonnull<llvm::Constant>(operand) || !seen.insert(operand).second) continue;
    if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(operand)) {
      found.push_back(global);
    } else {
      AddOperands(*llvm::cast<llvm::Constant>(operand), seen, found);
    }
  }
}

class Finder {
 public:
  explicit Finder(const TranslationUnit& unit) : unit_(unit) {}

  References Run() {
    std::vector<std::pair<Node, DeviceEntity>> kernels;
    for (const llvm::GlobalValue& global : unit_.module().global_values()) {
      const Node node = NodeOf(global, unit_);
      for (const llvm::GlobalValue* used : ReferencesOf(global)) Add(node, NodeOf(*used, unit_));
      const clang::ValueDecl* declaration = unit_.DeclarationOf(global.getName());
      if (declaration != nullptr && IsKernel(*declaration))
        kernels.push_back({node, {declaration, ""}});
      if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&global))
        AddVariable(*variable, node);
    }
    if (unit_.source().is_gpu()) AddDeviceCode(kernels);
    AddSettingsOfKernels();
    return std::move(found_);
  }

 private:
  void Add(Node from, Node to) { llvm::append_values(found_.pairs, from, to); }

  std::string Describe(const clang::NamedDecl& declaration) const {
    const Place place = PlaceOf(declaration.getLocation(), unit_.compiler().getSourceManager());
    return (llvm::isa<clang::FunctionDecl>(declaration) ? "a static variable of '"
                                                        : "the variable '") +
           (declaration.getDeclName().isEmpty() ? place.source_line
                                                : declaration.getNameAsString()) +
           "' (" + place.file + ":" + std::to_string(place.line) + ")";
  }

  // Unlike a node, it is the same wherever the sources lie. So it holds for a module file too.
  uint64_t IdOf(llvm::StringRef name, bool is_internal) {
    if (!hash_of_text_) {
      hash_of_text_ = 0;
      for (const NamedText& part : unit_.unit().parts) {
        if (part.name != kPartOfVariant) *hash_of_text_ += NodeOfExternal(part.text);
      }
    }
    return NodeOfExternal(name) + (is_internal ? *hash_of_text_ : 0);
  }

  Variable OnDevice(const clang::NamedDecl& declaration) {
    const std::string name = "on the device: " + declaration.getQualifiedNameAsString();
    const bool is_internal = !declaration.isExternallyVisible();
    Node node = NodeOfExternal(name);
    if (is_internal) node += NodeOfExternal(unit_.source().symbol_prefix);
    Variable variable = {node, Describe(declaration), false, IdOf(name, is_internal)};
    if (on_device_.insert(node).second) found_.variables.push_back(variable);
    return variable;
  }

  static bool CanChangeOnDevice(const clang::VarDecl& variable) {
    return IsMarkedForDevice(variable) && !variable.hasAttr<clang::CUDASharedAttr>() &&
           !variable.getType().isConstant(variable.getASTContext());
  }

  void AddVariable(const llvm::GlobalVariable& global, Node node) {
    const auto* variable =
        llvm::dyn_cast_or_null<clang::VarDecl>(UsersDeclarationOf(global, unit_));
    if (variable != nullptr && IsMarkedForDevice(*variable)) {
      // The host may write even a const one, through the runtime.
      Add(node, OnDevice(*variable).node);
    } else if (!global.isConstant() && !global.isDeclaration()) {
      const uint64_t id = IdOf(global.getName(), global.hasLocalLinkage());
      if (variable != nullptr && !IsRepeatableConstant(*variable))
        found_.variables.push_back({node, Describe(*variable), false, id});
      // Clang keeps no declaration for a C function's static variable.
      if (variable == nullptr && unit_.unit().language == Language::kC &&
          !global.getName().starts_with("llvm."))
        found_.variables.push_back(
            {node, "the variable '" + global.getName().str() + "'", false, id});
    }
  }

  std::vector<Node> StateIn(const DeviceNames& names, const clang::Decl* own_function) {
    std::vector<Node> state;
    for (const clang::Decl* declaration : names.reached()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (variable != nullptr && IsMarkedForDevice(*variable) &&
          !variable->hasAttr<clang::CUDASharedAttr>()) {
        const bool may_write =
            CanChangeOnDevice(*variable) && !variable->hasAttr<clang::CUDAConstantAttr>();
        state.push_back(may_write ? OnDevice(*variable).node : OnDevice(*variable).reading());
      } else if (function != nullptr && function != own_function && IsMarkedForDevice(*function) &&
                 names.HasMutableStatic(*function)) {
        state.push_back(OnDevice(*function).node);
      }
    }
    return state;
  }

  void AddDeviceCode(const std::vector<std::pair<Node, DeviceEntity>>& kernels) {
    const SkippedText skipped(unit_);
    const std::vector<Node> all = StateIn(DeviceNames(unit_, {}, skipped), nullptr);
    // Names cannot be followed from one source of a program to another.
    if (unit_.session().job.request.switches.relocatable) {
      const Node program = NodeOfExternal("the device program");
      for (const Node state : all) Add(program, state);
      for (const auto& [node, kernel] : kernels) Add(node, program);
      return;
    }
    if (all.empty()) return;
    for (const auto& [node, kernel] : kernels) {
      // Each instantiation has static variables of its own.
      const clang::Decl* pattern =
          kernel.declaration->getAsFunction()->getTemplateInstantiationPattern();
      for (const Node state :
           StateIn(DeviceNames(unit_, {kernel}, skipped, /*only_from_entities=*/true), pattern))
        Add(node, state);
    }
  }

  // A function that can reach cudaFuncSetAttribute or its like may pass it any kernel whose address
  // it takes.
  void AddSettingsOfKernels() {
    std::vector<Node> setters;
    for (const llvm::Function& function : unit_.module()) {
      if (function.isDeclaration() && function.getName().contains("FuncSet"))
        setters.push_back(NodeOf(function, unit_));
    }
    if (setters.empty()) return;
    Edges users;
    for (size_t i = 0; i < found_.pairs.size(); i += 2)
      users.Add(found_.pairs[i + 1], found_.pairs[i]);
    const Nodes may_set = users.Follow(std::move(setters));
    for (const llvm::GlobalValue& global : unit_.module().global_values()) {
      const clang::ValueDecl* kernel = unit_.DeclarationOf(global.getName());
      if (kernel == nullptr || !IsKernel(*kernel)) continue;
      const Node node = NodeOfExternal("the settings of " + SpellName(*kernel));
      const Variable setting = {
          node,
          "the kernel '" + SpellName(*kernel) + "', without the attributes that are set on it",
          true, node};
      found_.variables.push_back(setting);
      Add(NodeOf(global, unit_), setting.reading());
      for (const llvm::Use& use : global.uses()) {
        const auto* instruction = llvm::dyn_cast<llvm::Instruction>(use.getUser());
        const auto* call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
        if (instruction == nullptr || (call != nullptr && call->isCallee(&use))) continue;
        const Node user = NodeOf(*instruction->getFunction(), unit_);
        if (may_set.contains(user)) Add(user, setting.node);
      }
    }
  }

  const TranslationUnit& unit_;
  References found_;
  Nodes on_device_;
  std::optional<uint64_t> hash_of_text_;
};

}  // namespace

std::vector<const llvm::GlobalValue*> ReferencesOf(const llvm::GlobalValue& global) {
  llvm::SmallPtrSet<const llvm::Value*, 16> seen;
  std::vector<const llvm::GlobalValue*> found;
  AddOperands(global, seen, found);
  if (const auto* function = llvm::dyn_cast<llvm::Function>(&global)) {
    for (const llvm::Instruction& instruction : llvm::instructions(*function))
      AddOperands(instruction, seen, found);
  }
  return found;
}

const clang::ValueDecl* UsersDeclarationOf(const llvm::GlobalValue& global,
                                           const TranslationUnit& unit) {
  const clang::ValueDecl* declaration = unit.DeclarationOf(global.getName());
  return declaration != nullptr &&
                 unit.origins().IsUser(declaration->getCanonicalDecl()->getLocation())
             ? declaration
             : nullptr;
}

References FindReferences(const TranslationUnit& unit) { return Finder(unit).Run(); }

}  // namespace hotjit::compiler
