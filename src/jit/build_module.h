#ifndef HOTJIT_JIT_BUILD_MODULE_H_
#define HOTJIT_JIT_BUILD_MODULE_H_

#include <functional>
#include <string>

#include "src/jit/plan.h"

namespace hotjit {

struct BuildSettings {
  // Whether a slow build shows its stage on the terminal.
  bool shows_progress = true;
  // May edit each reply of the compiler before anything else reads it.
  std::function<void(Reply&)> amend = {};
};

// What only the process that built a module knows of that. Empty after a hit.
struct BuildNotes {
  std::string stage_times = {};
  std::vector<std::string> reused = {};
};

struct Built {
  cache::Entry entry;
  BuildNotes notes;
};

// Runs the compiler under the claim of `missed`. Throws CompileError if the build fails.
Built BuildModule(const Plan& plan, const cache::Query& query, cache::Answer& missed,
                  const BuildSettings& settings = {});

struct Obtained {
  cache::Module module;
  BuildNotes notes = {};
};

// Get, build and put, as in JitModule::Compile, for callers that load nothing.
Obtained GetOrBuild(const Plan& plan, cache::Query query, const BuildSettings& settings = {});

}  // namespace hotjit

#endif  // HOTJIT_JIT_BUILD_MODULE_H_
