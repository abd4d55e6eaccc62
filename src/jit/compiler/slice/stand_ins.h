// Stand-ins are small headers that a slice gets in place of the host's. They are installed in
// lib/hotjit/device. The first comment of each lists the names that it declares after "Provides:",
// the other stand-ins that it needs after "Needs:", and the toolkit's names after "Uses:".
#ifndef HOTJIT_JIT_COMPILER_SLICE_STAND_INS_H_
#define HOTJIT_JIT_COMPILER_SLICE_STAND_INS_H_

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/session.h"
#include "src/jit/compiler/slice/slice_rules.h"

namespace hotjit::compiler {

struct StandIn {
  std::string file;
  // The library whose namespaces it declares its names in. Null for std and the global namespace.
  const Library* library = nullptr;
};

// The stand-ins that this build may use, by each name that they provide.
std::map<std::string, StandIn> IndexStandIns(Session& session, const SliceRules& rules);

const std::string& ReadStandIn(Session& session, const std::string& file);

// The names after a label, such as "Needs:", in a stand-in's first comment.
std::vector<std::string> ListAfter(llvm::StringRef text, llvm::StringRef label);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_STAND_INS_H_
