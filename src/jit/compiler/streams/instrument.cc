#include "src/jit/compiler/streams/instrument.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/streams/call_sites.h"
#include "src/jit/compiler/streams/foreign_work.h"
#include "src/jit/compiler/streams/launch_checks.h"
#include "src/jit/compiler/streams/stream_redirect.h"

namespace hotjit::compiler {
namespace {

bool MayReadStreamTable(const TranslationUnit& unit) {
  return llvm::any_of(
      Words{"TVMFFIEnvGetCurrentStream", "HotjitSetStream", "dlsym"},
      [&](llvm::StringRef name) { return unit.module().getFunction(name) != nullptr; });
}

// Returns whether the unit has work that cannot be redirected. In a native module the runtime
// fences the whole call then. A drop-in's calls do not pass through the runtime, so it fences
// itself.
bool FollowCallersStream(TranslationUnit& unit, const CallContext& context) {
  const std::vector<const llvm::Function*> unredirected = RedirectDefaultStream(unit);
  if (!unit.session().job.request.is_native())
    return FenceForeignCalls(unit, unredirected, context);
  return !unredirected.empty() || QueuesWorkOutOfReach(unit);
}

}  // namespace

void CorrectGpuCalls(Units& units) {
  const Job& job = units.front().session().job;
  if (job.request.backend == Backend::kNone) return;
  for (TranslationUnit& unit : units) {
    BackendOf(job).language.CorrectLaunches(unit);
    ReadLastErrorByCallsOnly(unit);
  }
}

StreamUse InstrumentGpuCalls(Units& units, const CallContext& context) {
  const Job& job = units.front().session().job;
  StreamUse use;
  use.reads_stream_table = llvm::any_of(units, MayReadStreamTable);
  if (job.request.backend == Backend::kNone) return use;
  for (TranslationUnit& unit : units) {
    if (!unit.unit().is_ours() && !job.request.dialect.stands_in) {
      CheckLaunches(unit, context);
      if (job.request.follow_stream) use.needs_fence |= FollowCallersStream(unit, context);
    }
    BackendOf(job).language.FinishHostCode(unit);
  }
  return use;
}

}  // namespace hotjit::compiler
