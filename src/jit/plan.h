#ifndef HOTJIT_JIT_PLAN_H_
#define HOTJIT_JIT_PLAN_H_

#include <hotjit/compile_error.h>
#include <hotjit/compile_options.h>

#include <optional>
#include <string>

#include "cache/tiers.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

// A request, and what this machine has to build it with.
struct Plan {
  const CompileOptions& options;
  Request request;
  Toolchain toolchain;
  bool is_compiling_forbidden = false;  // by HOTJIT_NO_COMPILE
  // Set if the current rules refuse the options. `request` then follows the first release's rules,
  // and serves only to look for an entry that that release built.
  std::optional<CompileError> refusal = {};
  std::string why_not_prebuilt = {};  // if the options name a module file

  bool can_build() const { return !is_compiling_forbidden && toolchain.missing.empty(); }
};

// Throws as MakeRequest does. The plan refers to `options`.
Plan MakePlan(const CompileOptions& options, std::string why_not_prebuilt = "");

// For a request that has been made already. Of the options, only the package directories shape it.
Plan PlanFor(Request request, const CompileOptions& options);

// The tools for a request. Its dialect's include folders get the names $DIALECT0 and so on, so that
// the paths in an entry survive a move of the package.
Toolchain ToolchainFor(const Request& request, const CompileOptions& options);

cache::Query MakeQuery(const Plan& plan, std::string key);

}  // namespace hotjit

#endif  // HOTJIT_JIT_PLAN_H_
