#ifndef HOTJIT_JIT_COMPILER_SESSION_H_
#define HOTJIT_JIT_COMPILER_SESSION_H_

#include <functional>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/inputs.h"
#include "src/jit/client/protocol.h"
#include "src/jit/compiler/cores.h"
#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

// Tells the caller what the build does from now on, for its progress line and its timings.
using Announce = std::function<void(std::string_view activity)>;

// Ways in which a source's precompiled headers may differ from what it includes. They can make a
// valid source fail, so the build is then tried again without them.
struct Shortcuts {
  bool leaves_out_headers = false;  // parts of a package that the source does not seem to use
  bool adds_headers = false;        // more of a package, or a header ahead of its #include
};

// The job that a build's stages work on, and the records that they add to. Stages pass their
// results as values, and not through this. Only the build's own thread may use it.
struct Session {
  Session(Job work, Announce announce, std::shared_ptr<Cores> cores = std::make_shared<Cores>())
      : job(std::move(work)),
        announce(std::move(announce)),
        cores(std::move(cores)),
        recorder(job.toolchain.environment) {}

  Job job;
  Announce announce;
  std::shared_ptr<Cores> cores;
  cache::InputRecorder recorder;  // the files that the cache entry will depend on
  Report report;
  Shortcuts shortcuts_allowed = {true, true};
  Shortcuts shortcuts_taken;
  std::vector<NamedText> generated_sources;  // for `build_directory`, also after a failure
  std::vector<std::string> reused;           // as in BuildInfo
  // For a part of a module: what makes its symbols differ from the other parts'. Empty if it is
  // the only one.
  std::string tag;
  bool must_end_process = false;  // a tool was left in a state that it cannot run again from
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SESSION_H_
