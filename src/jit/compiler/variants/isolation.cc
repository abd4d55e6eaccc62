#include "src/jit/compiler/variants/isolation.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/variants/constants.h"

namespace hotjit::compiler {
namespace {

std::vector<Node> WrappersOf(const ExportTable& table, std::set<std::string> rows) {
  std::vector<Node> wrappers;
  for (const std::string& row : WithMethods(table, std::move(rows)))
    wrappers.push_back(NodeOfExternal(table.rows.at(row).binding.wrapper));
  return wrappers;
}

bool Uses(const Nodes& reached, const Variable& variable) {
  return reached.contains(variable.node) || reached.contains(variable.reading());
}

// A const variable is too, if it is initialised at run time.
bool IsMutable(const llvm::GlobalValue* global) {
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(global);
  return variable != nullptr && !variable->isConstant();
}

std::vector<llvm::CallInst*> PlainCallsIn(llvm::Function& function) {
  std::vector<llvm::CallInst*> calls;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) calls.push_back(call);
  }
  return calls;
}

class Isolator {
 public:
  Isolator(TranslationUnit& unit, Isolation& isolation)
      : unit_(unit), module_(unit.module()), isolation_(isolation) {
    if (unit.source().is_gpu())
      runtime_ = std::string("__") + BackendOf(unit.session().job).names.runtime;
    References found = FindReferences(unit);
    edges_.Add(found.pairs);
    variables_ = found.variables;
    llvm::append_range(isolation.references.pairs, found.pairs);
    llvm::append_range(isolation.references.variables, found.variables);
  }

  // An initialiser stays if it can reach a variable that the variant uses, which may then use more.
  void ChooseInitializers(std::vector<Node> roots) {
    std::vector<llvm::Function*> undecided = UsersInitializers();
    for (size_t count = SIZE_MAX; std::exchange(count, undecided.size()) != count;) {
      reached_ = edges_.Follow(roots);
      const auto used = llvm::to_vector(llvm::make_filter_range(
          variables_, [&](const Variable& each) { return Uses(reached_, each); }));
      if (used.empty()) break;
      std::erase_if(undecided, [&](llvm::Function* initializer) {
        const Nodes its_own = edges_.Follow({Of(*initializer)});
        const auto matters = [&](const Variable& each) {
          return each.is_setting ? its_own.contains(each.node) : Uses(its_own, each);
        };
        if (llvm::none_of(used, matters)) return false;
        roots.push_back(Of(*initializer));
        isolation_.kept_initializers.push_back(roots.back());
        return true;
      });
    }
    for (llvm::Function* initializer : undecided)
      isolation_.dropped_initializers.push_back(Of(*initializer));
    Drop({undecided.begin(), undecided.end()});
  }

  bool NeedsOtherSources() const {
    return llvm::any_of(module_.global_values(), [&](const llvm::GlobalValue& global) {
      // A class's vtable and type_info have no declaration.
      const llvm::StringRef name = global.getName();
      const bool is_class_table =
          name.starts_with("_ZT") &&
          !HasAnyPrefix(name.drop_front(4), {"St", "NSt", "N6hotjit", "N10__cxxabi"}) &&
          name.size() > 6;
      return global.isDeclaration() && reached_.contains(Of(global)) &&
             (is_class_table || UsersDeclarationOf(global, unit_) != nullptr);
    });
  }

  std::set<std::string> RemoveTheRest() {
    std::set<std::string> kernels = Unregister();
    for (llvm::GlobalValue& global : module_.global_values()) {
      if (global.isDeclarationForLinker() || global.hasAppendingLinkage() ||
          global.isDiscardableIfUnused() || reached_.contains(Of(global)))
        continue;
      global.setLinkage(llvm::GlobalValue::LinkOnceODRLinkage);
    }
    llvm::ModuleAnalysisManager unused;
    llvm::GlobalDCEPass().run(module_, unused);
    return kernels;
  }

 private:
  Node Of(const llvm::GlobalValue& global) const { return NodeOf(global, unit_); }

  // Clang gathers those of plain variables in one function.
  std::vector<llvm::Function*> UsersInitializers() const {
    std::vector<llvm::Function*> found;
    const auto is_users = [&](const llvm::GlobalValue* global) {
      return UsersDeclarationOf(*global, unit_) != nullptr;
    };
    // A constant is not among the variables, so nothing would tell whether its initialiser is
    // needed.
    const auto sets_constant = [&](const llvm::GlobalValue* global) {
      const auto* variable =
          llvm::dyn_cast_or_null<clang::VarDecl>(UsersDeclarationOf(*global, unit_));
      return variable != nullptr && IsMutable(global) && IsRepeatableConstant(*variable);
    };
    const auto consider = [&](llvm::Function* function) {
      if (function == nullptr) return;
      const std::vector<const llvm::GlobalValue*> used = ReferencesOf(*function);
      const auto is_other_variable = [&](const llvm::GlobalValue* global) {
        return IsMutable(global) && is_users(global) && !sets_constant(global);
      };
      if (!is_users(function) && llvm::any_of(used, sets_constant) &&
          llvm::none_of(used, is_other_variable))
        return;
      if (is_users(function) || llvm::any_of(used, is_users)) found.push_back(function);
    };
    for (const char* list : {"llvm.global_ctors", "llvm.global_dtors"}) {
      const llvm::GlobalVariable* entries = module_.getNamedGlobal(list);
      if (entries == nullptr) continue;
      for (const llvm::Value* entry : entries->getInitializer()->operand_values()) {
        auto* function = llvm::dyn_cast<llvm::Function>(
            llvm::cast<llvm::Constant>(entry)->getAggregateElement(1U));
        if (function != nullptr && function->getName().starts_with("_GLOBAL__")) {
          for (const llvm::CallInst* call : PlainCallsIn(*function))
            consider(call->getCalledFunction());
        } else {
          consider(function);
        }
      }
    }
    return found;
  }

  void Drop(const std::set<llvm::Function*>& initializers) {
    for (llvm::Function* initializer : initializers) {
      for (llvm::User* user : llvm::make_early_inc_range(initializer->users())) {
        auto* call = llvm::dyn_cast<llvm::CallInst>(user);
        if (call != nullptr && call->getFunction()->getName().starts_with("_GLOBAL__"))
          call->eraseFromParent();
      }
    }
    const auto unless_dropped = [&](llvm::Constant* entry) {
      return initializers.contains(llvm::dyn_cast<llvm::Function>(entry->getAggregateElement(1U)))
                 ? nullptr
                 : entry;
    };
    llvm::transformGlobalCtors(module_, unless_dropped);
    llvm::transformGlobalDtors(module_, unless_dropped);
  }

  // Device variables stay while any device code does, since a managed one must be registered.
  std::set<std::string> Unregister() {
    llvm::Function* register_all =
        runtime_.empty() ? nullptr : module_.getFunction(runtime_ + "_register_globals");
    if (register_all == nullptr) return {};
    std::set<std::string> kernels;
    bool needs_device_code = false;
    for (llvm::CallInst* call : PlainCallsIn(*register_all)) {
      const auto& entity = *llvm::cast<llvm::GlobalValue>(call->getArgOperand(1));
      const clang::ValueDecl* declaration = unit_.DeclarationOf(entity.getName());
      if (reached_.contains(Of(entity))) {
        needs_device_code = true;
      } else if (declaration != nullptr && IsKernel(*declaration)) {
        kernels.insert(declaration->getNameAsString());
        call->eraseFromParent();
      }
    }
    if (!needs_device_code) Drop({module_.getFunction(runtime_ + "_module_ctor")});
    return kernels;
  }

  TranslationUnit& unit_;
  llvm::Module& module_;
  Isolation& isolation_;
  std::string runtime_;  // how the names of Clang's registration functions start
  Edges edges_;
  std::vector<Variable> variables_;
  Nodes reached_;
};

}  // namespace

std::set<std::string> Isolate(TranslationUnit& unit, const ExportTable& exports, bool has_variant,
                              Isolation& isolation) {
  const Request& request = unit.session().job.request;
  const bool has_row = exports.rows.contains(request.variant.name);
  Isolator isolator(unit, isolation);
  isolator.ChooseInitializers(has_row ? WrappersOf(exports, {request.variant.name})
                                      : std::vector<Node>());
  if (!has_variant || !has_row || request.switches.relocatable || isolator.NeedsOtherSources())
    return {};
  isolation.is_self_contained = true;
  return isolator.RemoveTheRest();
}

Interface DescribeVariant(const Request& request, const ExportTable& module, const ExportTable& own,
                          llvm::ArrayRef<const Isolation*> parts, Report& report) {
  const std::string& name = request.variant.name;
  if (!own.rows.contains(name))
    report.Fail({{}, "with these macros, the sources have no function '" + name + "'"});
  Interface interface;
  interface.bindings = {own.rows.at(name).binding};
  for (const std::string& row : WithMethods(own, {name})) {
    if (row != name) interface.bindings.push_back(own.rows.at(row).binding);
  }
  interface.unbound_methods = own.unbound_methods;

  std::set<std::string> other_rows;
  for (const auto& [other, row] : module.rows) {
    if (row.binding.signature.method_of.empty() && row.symbol != own.rows.at(name).symbol)
      other_rows.insert(other);
  }
  std::vector<Node> own_roots = WrappersOf(own, {name});
  std::vector<Node> other_roots = WrappersOf(module, std::move(other_rows));
  Edges edges;
  for (const Isolation* part : parts) {
    edges.Add(part->references.pairs);
    llvm::append_range(own_roots, part->kept_initializers);
    llvm::append_range(other_roots, part->dropped_initializers);
  }
  const Nodes ours = edges.Follow(std::move(own_roots));
  const Nodes theirs = edges.Follow(std::move(other_roots));
  for (const Isolation* part : parts) {
    for (const Variable& variable : part->references.variables) {
      if (!Uses(ours, variable)) continue;
      const bool may_write = ours.contains(variable.node);
      if (may_write && variable.is_setting) continue;
      interface.variables.push_back(
          {variable.id, variable.description, may_write,
           may_write ? Uses(theirs, variable) : theirs.contains(variable.node)});
    }
  }
  return interface;
}

}  // namespace hotjit::compiler
