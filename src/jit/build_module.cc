#include "src/jit/build_module.h"

#include <filesystem>
#include <stdexcept>
#include <utility>

#include "cache/layout.h"
#include "src/jit/build_directory.h"
#include "src/jit/client/parallel_parts.h"
#include "src/jit/find_module.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/loading/load_check.h"
#include "src/jit/module_log.h"
#include "src/jit/nearest_entry.h"

namespace hotjit {
namespace {

struct Attempt {
  TimedReply timed;
  std::string library;  // empty if the reply is an error
  std::string stage_times;
};

Attempt Compile(const Plan& plan, const cache::Workspace& workspace,
                const BuildSettings& settings) {
  std::error_code unknown;
  const Job job = {plan.request, plan.toolchain, workspace.cache_directory(),
                   workspace.scratch_directory(), std::filesystem::current_path(unknown)};
  const std::string label = plan.options.name.empty() ? "building a module" : plan.options.name;
  try {
    BuildProgress progress(settings.shows_progress ? label : "");
    TimedReply timed = RunPartsAndLink(job, progress, plan.options.check_interrupt);
    if (settings.amend) settings.amend(timed.reply);
    std::string library = timed.reply.error.empty() ? cache::ReadFile(job.library_path()) : "";
    return {std::move(timed), std::move(library), progress.DescribeTimes()};
  } catch (const std::runtime_error&) {
    workspace.ThrowIfAtFault();
    throw;
  }
}

}  // namespace

Built BuildModule(const Plan& plan, const cache::Query& query, cache::Answer& missed,
                  const BuildSettings& settings) {
  Built built;
  missed.claim.value().Build([&](const cache::Workspace& workspace) {
    Attempt attempt = Compile(plan, workspace, settings);
    Reply& reply = attempt.timed.reply;
    if (!reply.error.empty()) {
      workspace.ThrowIfAtFault(reply.cache_write_errno);
      Tell(plan.options, query.key,
           "failed to build (" + missed.miss.reason + ") after " + attempt.stage_times);
      WriteBuildDirectory(plan.options, reply.generated_sources);
      throw CompileError(reply.error, std::move(reply.diagnostics),
                         std::move(reply.description.log));
    }
    if (plan.request.switches.lazy_kernels) reply.description.eager_order = WriteEagerOrder(plan);
    cache::Manifest manifest = {query.key,
                                "module",
                                "",
                                cache::NowNs(),
                                attempt.timed.seconds,
                                cache::DecodeInputs(reply.inputs)};
    DescribeRequest(plan.request, plan.options.name, reply.description.interface, manifest);
    built.entry = {std::move(manifest), std::move(attempt.library), Serialize(reply.description),
                   Serialize(reply.generated_sources)};
    built.notes = {std::move(attempt.stage_times), std::move(reply.reused)};
  });
  return built;
}

Obtained GetOrBuild(const Plan& plan, cache::Query query, const BuildSettings& settings) {
  cache::Answer answer = FindLoadableModule(plan, query, cache::OnMiss::kClaim);
  if (answer.module) return {std::move(*answer.module)};
  Built built = BuildModule(plan, query, answer, settings);
  cache::Module module = cache::Put(query, answer, std::move(built.entry));
  // It may serve another machine. But each request for it would leave one more such entry.
  if (!query.rejected.empty() && FindObstacleToLoading(module, plan)) {
    for (const auto& [path, miss] : query.rejected) {
      if (path != module.path && cache::IsUnder(path, module.store.root()) &&
          !path.ends_with(cache::kImportedSuffix))
        module.store.Remove(path);
    }
  }
  return {std::move(module), std::move(built.notes)};
}

}  // namespace hotjit
