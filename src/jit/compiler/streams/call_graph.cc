#include "src/jit/compiler/streams/call_graph.h"

#include <llvm/Support/xxhash.h>

#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/jit/compiler/streams/launch_paths.h"

namespace hotjit::compiler {
namespace {

class GraphMaker {
 public:
  GraphMaker(const TranslationUnit& unit, CallGraph& graph) : unit_(unit), graph_(graph) {}

  void Add(llvm::GlobalValue& global) {
    auto* function = llvm::dyn_cast<llvm::Function>(&global);
    if (function != nullptr && function->isIntrinsic()) return;
    if (!global.isDeclaration() && !global.hasLocalLinkage())
      graph_.definitions.push_back(Of(global));
    if (unit_.session().job.request.backend == Backend::kNone) return;
    llvm::SmallPtrSet<const llvm::Value*, 8> seen;
    AddUsers(Of(global), global, seen);
    if (function != nullptr) AddFunction(*function);
  }

 private:
  Node Of(const llvm::GlobalValue& global) {
    const auto [known, is_new] = nodes_.try_emplace(&global);
    if (is_new) known->second = NodeOf(global, unit_);
    return known->second;
  }

  // Types are compared as text, since each unit has its own.
  Node Of(const llvm::Type& type) {
    const auto [known, is_new] = nodes_.try_emplace(&type);
    if (!is_new) return known->second;
    std::string text;
    llvm::raw_string_ostream(text) << type;
    return known->second = NodeOfExternal(text);
  }

  void AddUsers(Node used, const llvm::Value& value,
                llvm::SmallPtrSetImpl<const llvm::Value*>& seen) {
    for (const llvm::User* user : value.users()) {
      if (const auto* instruction = llvm::dyn_cast<llvm::Instruction>(user))
        user = instruction->getFunction();
      if (!seen.insert(user).second) continue;
      if (const auto* global = llvm::dyn_cast<llvm::GlobalValue>(user)) {
        llvm::append_values(graph_.uses, used, Of(*global));
      } else {
        AddUsers(used, *user, seen);
      }
    }
  }

  void AddFunction(llvm::Function& function) {
    const Node node = Of(function);
    if (IsLaunch(function, unit_)) graph_.launches.push_back(node);
    if (!function.use_empty() && !function.hasLocalLinkage()) graph_.named.push_back(node);
    if (IsPointedTo(function))
      llvm::append_values(graph_.pointed_to, Of(*function.getFunctionType()), node);
    if (!unit_.unit().is_ours() &&
        HasLibraryPart(function.getName(), &LibraryNames::stream_getters))
      graph_.can_learn_stream = true;
    if (function.isDeclaration()) {
      const clang::ValueDecl* declaration = unit_.DeclarationOf(function.getName());
      if (declaration != nullptr &&
          unit_.origins().IsUser(declaration->getCanonicalDecl()->getLocation()))
        graph_.imports.push_back(node);
      return;
    }
    if (NeverThrows(function, unit_)) graph_.never_throw.push_back(node);
    if (function.use_empty() && MayBeForCCallers(function, unit_))
      graph_.c_functions.push_back(node);
    AddCalls(function);
  }

  void AddCalls(llvm::Function& function) {
    bool is_launcher = KernelOf(&function, unit_) != nullptr;
    llvm::SmallDenseSet<Node, 16> callees;
    for (const llvm::CallBase* call : CallsIn(function)) {
      const llvm::Function* callee = call->getCalledFunction();
      if (callee == nullptr) {
        if (!call->doesNotThrow()) callees.insert(Of(*call->getFunctionType()));
      } else if (!callee->isIntrinsic() && callees.insert(Of(*callee)).second) {
        is_launcher = is_launcher || IsLaunch(*callee, unit_) || NeedsDeviceCode(*callee, unit_) ||
                      KernelOf(callee, unit_) != nullptr;
      }
    }
    for (const Node callee : callees) llvm::append_values(graph_.calls, Of(function), callee);
    if (is_launcher) graph_.launchers.push_back(Of(function));
  }

  const TranslationUnit& unit_;
  CallGraph& graph_;
  llvm::DenseMap<const void*, Node> nodes_;
};

Nodes FindLaunching(llvm::ArrayRef<const CallGraph*> parts) {
  std::vector<Node> launches;
  for (const CallGraph* part : parts) llvm::append_range(launches, part->launches);
  if (launches.empty()) return {};
  Edges users;
  for (const CallGraph* part : parts) users.Add(part->uses);
  return users.Follow(std::move(launches));
}

// The functions that run under a thread's start, a noexcept function or a C caller.
Nodes FindMustNotThrow(llvm::ArrayRef<const CallGraph*> parts, const Nodes& launching,
                       bool is_whole) {
  Nodes named;
  for (const CallGraph* part : parts) named.insert_range(part->named);
  Edges callees;
  std::vector<Node> roots;
  for (const CallGraph* part : parts) {
    callees.Add(part->calls);
    for (size_t i = 0; i < part->pointed_to.size(); i += 2) {
      if (launching.contains(part->pointed_to[i + 1]))
        callees.Add(part->pointed_to[i], part->pointed_to[i + 1]);
    }
    llvm::append_range(roots, part->never_throw);
    // A C function that the module never names is for ctypes or the like.
    for (const Node function : part->c_functions) {
      if (is_whole && !named.contains(function)) roots.push_back(function);
    }
  }
  return callees.Follow(std::move(roots));
}

}  // namespace

Node NodeOfExternal(llvm::StringRef name) { return llvm::xxh3_64bits(name); }

Node NodeOf(const llvm::GlobalValue& global, const TranslationUnit& unit) {
  const Node node = NodeOfExternal(global.getName());
  return global.hasLocalLinkage() ? node + NodeOfExternal(unit.source().symbol_prefix) : node;
}

CallGraph MakeCallGraph(const Units& units) {
  CallGraph graph;
  for (const TranslationUnit& unit : units) {
    GraphMaker maker(unit, graph);
    for (llvm::GlobalValue& global : unit.module().global_values()) maker.Add(global);
  }
  return graph;
}

ModuleCalls::ModuleCalls(const Request& request, llvm::ArrayRef<const CallGraph*> parts,
                         bool is_whole)
    : knows_foreign_calls_(is_whole && !request.is_native() && request.follow_stream),
      launching_(FindLaunching(parts)) {
  for (const CallGraph* part : parts) {
    definitions_.insert_range(part->definitions);
    can_learn_stream_ |= part->can_learn_stream;
  }
  // Only a drop-in's checks and lazy kernels throw from among the user's own code.
  if (!launching_.empty() && (!request.is_native() || request.switches.lazy_kernels))
    must_not_throw_ = FindMustNotThrow(parts, launching_, is_whole);
}

CallContext ModuleCalls::ContextOf(const CallGraph& part) const {
  CallContext context;
  for (const Node function : part.launchers) {
    if (must_not_throw_.contains(function)) context.quiet.insert(function);
  }
  for (const Node function : part.imports) {
    if (knows_foreign_calls_ && !Defines(function)) context.foreign.insert(function);
  }
  context.can_learn_stream = can_learn_stream_;
  return context;
}

}  // namespace hotjit::compiler
