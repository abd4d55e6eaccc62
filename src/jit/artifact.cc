#include "src/jit/artifact.h"

#include "src/jit/build_directory.h"
#include "src/jit/client/progress.h"

namespace hotjit {
namespace {

void Summarize(Description& description, BuildInfo& info) {
  constexpr const char* kStreamModes[] = {"off", "redirect", "fence"};
  info.stream_mode = kStreamModes[static_cast<int>(description.interface.stream_mode)];
  info.device_compiler = std::move(description.device_compiler);
  info.fallback_reason = std::move(description.fallback_reason);
  info.kernels = std::move(description.kernels);
  info.device_images = std::move(description.device_images);
  info.log = std::move(description.log);
}

}  // namespace

Artifact Unpack(const cache::StoredEntry& stored, const ModuleSource& source) {
  Artifact artifact{{}, Deserialize<Description>(stored.entry.description)};
  BuildInfo& info = artifact.info;
  info.key = stored.entry.manifest.key;
  info.path = stored.path;
  info.miss_reason = source.miss_reason();
  info.cache_hit = info.miss_reason.empty();
  Summarize(artifact.description, info);
  if (!source.options().build_directory.empty()) {
    auto files = Deserialize<std::vector<NamedText>>(stored.entry.attachments);
    files.push_back({"module.so", stored.entry.payload});
    WriteBuildDirectory(source.options(), files);
  }
  return artifact;
}

BuildInfo Finish(BuildInfo info, const ModuleSource& source, const Stopwatch& stopwatch) {
  info.seconds = stopwatch.seconds();
  if (!source.has_listener()) return info;
  const std::string hit = source.was_downloaded() ? "remote cache hit" : "cache hit";
  std::string summary = (info.cache_hit ? hit : "built (" + info.miss_reason + ")") + " in " +
                        SpellSeconds(info.seconds);
  if (!source.stage_times().empty()) summary += " (" + source.stage_times() + ")";
  if (!info.fallback_reason.empty()) {
    source.Say("Clang built the device code, because of " + info.fallback_reason);
  }
  source.Say(summary + ": " + info.path, info.log);
  return info;
}

BuildInfo FinishUnloaded(const cache::StoredEntry& stored, const ModuleSource& source,
                         const Stopwatch& stopwatch) {
  source.Accept(stored.path);
  return Finish(Unpack(stored, source).info, source, stopwatch);
}

}  // namespace hotjit
