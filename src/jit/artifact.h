// Turns a cache entry into what the caller is told of it.
#ifndef HOTJIT_JIT_ARTIFACT_H_
#define HOTJIT_JIT_ARTIFACT_H_

#include <hotjit/build_info.h>

#include <string>

#include "src/jit/build_module.h"
#include "src/support/stopwatch.h"

namespace hotjit {

// A library in the cache, not yet loaded.
struct Artifact {
  BuildInfo info;
  Description description;
};

// Also fills the build directory, if the options name one.
Artifact Unpack(const cache::Module& module, const CompileOptions& options);

// The files that the module was built from, other than its sources and hotjit's own.
std::vector<std::string> ListHeaders(const cache::Module& module, const Plan& plan);

// The last step of a request: counts a hit, adds the time taken to `info`, and logs the outcome.
// `info` keeps the entry, unless it has one.
BuildInfo Finish(BuildInfo info, cache::Module module, const BuildNotes& notes,
                 const CompileOptions& options, const Stopwatch& stopwatch);

// Unpack and Finish, for a module that will not be loaded. It keeps only what BuildInfo's methods
// need, since a batch may have thousands of results.
BuildInfo FinishUnloaded(Obtained obtained, const CompileOptions& options,
                         const Stopwatch& stopwatch);

}  // namespace hotjit

#endif  // HOTJIT_JIT_ARTIFACT_H_
