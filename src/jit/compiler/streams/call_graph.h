// What one part's host code calls and defines. It outlives the LLVM IR, so that the facts that
// span a module can be worked out from parts in the cache.
#ifndef HOTJIT_JIT_COMPILER_STREAMS_CALL_GRAPH_H_
#define HOTJIT_JIT_COMPILER_STREAMS_CALL_GRAPH_H_

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

#include <cstdint>
#include <set>
#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// The hash of a function's or a variable's name. An external name has the same one in every unit.
using Node = uint64_t;
using Nodes = llvm::DenseSet<Node>;

Node NodeOf(const llvm::GlobalValue& global, const TranslationUnit& unit);
Node NodeOfExternal(llvm::StringRef name);

class Edges {
 public:
  void Add(Node from, Node to) { next_[from].push_back(to); }
  void Add(const std::vector<Node>& pairs) {
    for (size_t i = 0; i < pairs.size(); i += 2) Add(pairs[i], pairs[i + 1]);
  }

  Nodes Follow(std::vector<Node> pending) const {
    Nodes reached;
    while (!pending.empty()) {
      const Node node = pending.back();
      pending.pop_back();
      const auto next = next_.find(node);
      if (reached.insert(node).second && next != next_.end())
        llvm::append_range(pending, next->second);
    }
    return reached;
  }

 private:
  llvm::DenseMap<Node, llvm::SmallVector<Node, 2>> next_;
};

struct CallGraph {
  // These three hold pairs, one after another. A function type has a node too, which stands for
  // the calls through pointers of that type.
  std::vector<Node> uses;        // what is used, and the function or table that uses it
  std::vector<Node> calls;       // a caller, and its callee or a type
  std::vector<Node> pointed_to;  // a type, and a function that may be called through a pointer

  std::vector<Node> launches;
  std::vector<Node>
      launchers;  // the functions that call one of those or a kernel's stub, and stubs
  std::vector<Node> never_throw;  // those that an exception must not leave, whoever calls them
  std::vector<Node> c_functions;  // external ones that it defines and does not name
  std::vector<Node> named;        // the external functions that it names
  std::vector<Node> definitions;  // external ones
  std::vector<Node> imports;      // the functions that the user's files declare, and it only names
  bool can_learn_stream = false;  // it has a library's function that returns the current stream
};
HOTJIT_FIELDS(CallGraph, uses, calls, pointed_to, launches, launchers, never_throw, c_functions,
              named, definitions, imports, can_learn_stream)

// For a request with no back end, it has only the definitions.
CallGraph MakeCallGraph(const Units& units);

// What the rest of the module means for the way in which one part's calls are instrumented.
struct CallContext {
  std::set<Node> quiet;    // its launchers from which an exception could end the process
  std::set<Node> foreign;  // its imports that no part defines
  bool can_learn_stream = false;

  bool operator==(const CallContext&) const = default;
};
HOTJIT_FIELDS(CallContext, quiet, foreign, can_learn_stream)

class ModuleCalls {
 public:
  // Unless it `is_whole`, it guesses that other parts define what these import, and call their C
  // functions.
  ModuleCalls(const Request& request, llvm::ArrayRef<const CallGraph*> parts, bool is_whole);

  CallContext ContextOf(const CallGraph& part) const;
  bool CanReachLaunch(Node function) const { return launching_.contains(function); }
  bool Defines(Node function) const { return definitions_.contains(function); }

 private:
  bool knows_foreign_calls_;
  bool can_learn_stream_ = false;
  Nodes definitions_;
  Nodes launching_;
  Nodes must_not_throw_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_STREAMS_CALL_GRAPH_H_
