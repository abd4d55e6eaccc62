#include "src/jit/artifact.h"

#include "src/jit/build_directory.h"
#include "src/jit/client/progress.h"
#include "src/jit/module_log.h"
#include "src/support/process_mutex.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

void CopyToInfo(Description& description, BuildInfo& info) {
  constexpr const char* kStreamModes[] = {"off", "redirect", "fence"};
  info.stream_mode = kStreamModes[static_cast<int>(description.interface.stream_mode)];
  info.device_compiler = std::move(description.device_compiler);
  info.fallback_reason = std::move(description.fallback_reason);
  info.kernels = std::move(description.kernels);
  info.kernels_of_other_targets = std::move(description.kernels_of_other_targets);
  info.device_images = std::move(description.device_images);
  info.is_lazy = !description.lazy_sources.empty();
  info.log = std::move(description.log);
}

// A program may load one module many times, and keep the results.
std::shared_ptr<const cache::Entry> ShareEntry(const std::string& path, cache::Entry entry) {
  static auto* const kShared = new std::map<std::string, std::weak_ptr<const cache::Entry>>;
  const std::lock_guard lock(ProcessMutex());
  std::shared_ptr<const cache::Entry> shared = (*kShared)[path].lock();
  if (!shared) (*kShared)[path] = shared = std::make_shared<const cache::Entry>(std::move(entry));
  return shared;
}

std::string DescribeOutcome(const cache::Module& module) {
  if (!module.is_hit()) return "built (" + module.miss.reason + ")";
  return module.outcome == cache::Outcome::kRemoteHit ? "remote cache hit" : "cache hit";
}

}  // namespace

Artifact Unpack(const cache::Module& module, const CompileOptions& options) {
  Artifact artifact{{}, Deserialize<Description>(module.entry.description)};
  BuildInfo& info = artifact.info;
  info.key = module.entry.manifest.key;
  info.path = module.path;
  info.cache_hit = module.is_hit();
  info.miss_reason = module.miss.reason;
  CopyToInfo(artifact.description, info);
  if (!options.build_directory.empty()) {
    auto files = Deserialize<std::vector<NamedText>>(module.entry.attachments);
    files.push_back({"module.so", module.entry.payload});
    WriteBuildDirectory(options, files);
  }
  return artifact;
}

std::vector<std::string> ListHeaders(const cache::Module& module, const Plan& plan) {
  std::vector<std::string> headers;
  for (const cache::FileInput& file : module.entry.manifest.inputs.files) {
    if (file.aspect == cache::Aspect::kContent && !file.path.starts_with("$HOTJIT"))
      headers.push_back(cache::Expand(file.path, plan.toolchain.environment));
  }
  return headers;
}

BuildInfo Finish(BuildInfo info, cache::Module module, const BuildNotes& notes,
                 const CompileOptions& options, const Stopwatch& stopwatch) {
  cache::CountIfHit(module);
  if (!info.entry) info.entry = ShareEntry(module.path, std::move(module.entry));
  info.seconds = stopwatch.seconds();
  info.reused = notes.reused;
  if (!HasListener(options)) return info;
  std::string summary = DescribeOutcome(module) + " in " + SpellSeconds(info.seconds);
  if (!notes.stage_times.empty()) summary += " (" + notes.stage_times + ")";
  if (!info.reused.empty()) Tell(options, info.key, "reused " + Join(info.reused, ", "));
  if (!info.fallback_reason.empty()) {
    Tell(options, info.key, "Clang built the device code, because of " + info.fallback_reason);
  }
  Tell(options, info.key, summary + ": " + info.path, info.log);
  return info;
}

BuildInfo FinishUnloaded(Obtained obtained, const CompileOptions& options,
                         const Stopwatch& stopwatch) {
  BuildInfo info = Unpack(obtained.module, options).info;
  cache::Entry& whole = obtained.module.entry;
  auto code = std::make_shared<cache::Entry>();
  if (!info.device_images.empty())
    *code = {{}, std::move(whole.payload), "", std::move(whole.attachments)};
  info.entry = std::move(code);
  return Finish(std::move(info), std::move(obtained.module), obtained.notes, options, stopwatch);
}

}  // namespace hotjit
