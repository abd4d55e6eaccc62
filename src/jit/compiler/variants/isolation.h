// A variant is built from all of its module's sources. This leaves only what it needs of them.
#ifndef HOTJIT_JIT_COMPILER_VARIANTS_ISOLATION_H_
#define HOTJIT_JIT_COMPILER_VARIANTS_ISOLATION_H_

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/variants/references.h"

namespace hotjit::compiler {

// What the link must know of how a variant's part was cut down.
struct Isolation {
  References references;
  std::vector<Node> kept_initializers;
  std::vector<Node> dropped_initializers;
  bool is_self_contained = false;  // it has the variant and nothing else, and needs no other part
};
HOTJIT_FIELDS(Isolation, references, kept_initializers, dropped_initializers, is_self_contained)

// Removes the static initialisers that the variant does not need, since the module has run them
// already. If the unit `has_variant` and calls no other source, all other code goes too. Adds to
// `isolation`, and returns the names of the kernels that went.
std::set<std::string> Isolate(TranslationUnit& unit, const ExportTable& exports, bool has_variant,
                              Isolation& isolation);

// The variant's interface, out of its module's: the variant's binding, then those of the methods
// that it needs, and the variables that all of those can reach.
Interface DescribeVariant(const Request& request, const ExportTable& module, const ExportTable& own,
                          llvm::ArrayRef<const Isolation*> parts, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_VARIANTS_ISOLATION_H_
