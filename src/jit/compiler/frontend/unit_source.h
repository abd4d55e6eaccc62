#ifndef HOTJIT_JIT_COMPILER_FRONTEND_UNIT_SOURCE_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_UNIT_SOURCE_H_

#include <clang/Frontend/CompilerInvocation.h>

#include <map>
#include <memory>
#include <string>

#include "src/jit/compiler/session.h"

namespace hotjit::compiler {

// One of the request's units, as Clang is to read it.
struct UnitSource {
  const Unit* unit;
  size_t index;               // among the request's units
  std::string path;           // inline sources get one in kVirtualDirectory
  std::string text;           // the unit's parts, joined with #line directives
  std::string symbol_prefix;  // of the symbols that join its host half to its device code
  HostFlags flags;
  std::shared_ptr<clang::CompilerInvocation> invocation;
  std::vector<std::string> device_pass = {};  // its flags; empty for the host pass
  bool has_constant_math = false;             // see gcc/constant_math.h
  bool settles_targets_in_ir = false;         // see gcc/vector_checks.h
  // By path, the texts to read in place of the user's headers. See gcc/repairs.h.
  std::map<std::string, std::string> repaired_headers = {};

  bool is_gpu() const { return unit->language == Language::kGpu; }
  // Its name in `build_directory`.
  std::string GeneratedName() const;
  // What that file starts with. The parse adds the wrappers.
  std::string GeneratedText() const;
};

// One for each unit. Throws BuildStopped for a flag that Clang refuses.
std::vector<UnitSource> PrepareSources(Session& session);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_UNIT_SOURCE_H_
