// Turns a cache entry into what the caller is told of it.
#ifndef HOTJIT_JIT_ARTIFACT_H_
#define HOTJIT_JIT_ARTIFACT_H_

#include <hotjit/build_info.h>

#include "src/jit/module_source.h"
#include "src/support/stopwatch.h"

namespace hotjit {

// A library in the cache, not yet loaded.
struct Artifact {
  BuildInfo info;
  Description description;
};

// Also fills the build directory.
Artifact Unpack(const cache::StoredEntry& stored, const ModuleSource& source);

// Adds the time taken, and tells the log and, if it is `verbose`, stderr.
BuildInfo Finish(BuildInfo info, const ModuleSource& source, const Stopwatch& stopwatch);

// All that is left to do for an entry that will not be loaded.
BuildInfo FinishUnloaded(const cache::StoredEntry& stored, const ModuleSource& source,
                         const Stopwatch& stopwatch);

}  // namespace hotjit

#endif  // HOTJIT_JIT_ARTIFACT_H_
