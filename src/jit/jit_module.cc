#include <dlfcn.h>
#include <hotjit/jit_module.h>

#include <chrono>
#include <cstdio>

#include "cache/store.h"
#include "src/jit/compiler_pool.h"
#include "src/jit/protocol.h"
#include "src/jit/request.h"
#include "src/jit/text.h"
#include "src/jit/toolchain.h"
#include "src/runtime/library.h"

namespace hotjit {
namespace {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

// A library in the cache, not yet loaded.
struct Artifact {
  BuildInfo info;
  Description description;
  Toolchain toolchain;
};

void WriteBuildDirectory(const CompileOptions& options, const std::vector<NamedText>& files) {
  std::filesystem::create_directories(options.build_directory);
  for (const NamedText& file : files) {
    // The program may have the old library loaded, so it is replaced and not overwritten.
    const std::string path = options.build_directory + "/" + file.name;
    std::filesystem::remove(path);
    cache::WriteFile(path, file.text);
  }
}

cache::StoredEntry CompileAndPublish(const CompileOptions& options, Job job, const std::string& key,
                                     const cache::Store& store) {
  const Stopwatch stopwatch;
  const cache::ScratchDirectory scratch(store.scratch_parent());
  job.scratch_directory = scratch.path();
  std::error_code unknown;
  job.working_directory = std::filesystem::current_path(unknown);
  Reply reply = RunCompiler(job, options.check_interrupt);
  if (!reply.error.empty()) {
    if (!options.build_directory.empty()) WriteBuildDirectory(options, reply.generated_sources);
    throw CompileError(reply.error, std::move(reply.diagnostics), std::move(reply.description.log));
  }
  cache::Entry entry{{key, "module", options.name, cache::NowNs(), stopwatch.seconds(),
                      cache::DecodeInputs(reply.inputs)},
                     cache::ReadFile(job.library_path()),
                     Serialize(reply.description),
                     Serialize(reply.generated_sources)};
  std::string path = store.Publish(entry);
  return {std::move(path), std::move(entry)};
}

void Summarize(Description& description, BuildInfo& info) {
  constexpr const char* kStreamModes[] = {"off", "redirect", "fence"};
  info.stream_mode = kStreamModes[static_cast<int>(description.interface.stream_mode)];
  info.device_compiler = std::move(description.device_compiler);
  info.fallback_reason = std::move(description.fallback_reason);
  info.kernels = std::move(description.kernels);
  info.device_images = std::move(description.device_images);
  info.log = std::move(description.log);
}

Artifact FindOrBuild(const CompileOptions& options) {
  Job job;
  job.request = MakeRequest(options);
  job.toolchain = FindToolchain(job.request.backend, options.package_directories);
  job.cache_directory = cache::Store::DefaultDirectory();
  const cache::Store store(job.cache_directory);

  Artifact artifact{{}, {}, job.toolchain};
  BuildInfo& info = artifact.info;
  info.key = KeyOf(job.request);
  cache::Lookup lookup = store.Find(info.key, job.toolchain.environment);
  info.cache_hit = lookup.hit.has_value();
  info.miss_reason = lookup.miss_reason;
  if (lookup.hit) {
    store.NoteHit(lookup.hit->path);
  } else if (EnvironmentVariable("HOTJIT_NO_COMPILE") == "1") {
    throw CompileError("HOTJIT_NO_COMPILE is set, and the module missed: " + info.miss_reason);
  } else {
    lookup.hit = CompileAndPublish(options, std::move(job), info.key, store);
  }

  cache::Entry& entry = lookup.hit->entry;
  info.path = lookup.hit->path;
  artifact.description = Deserialize<Description>(entry.description);
  Summarize(artifact.description, info);
  if (!options.build_directory.empty()) {
    auto files = Deserialize<std::vector<NamedText>>(entry.attachments);
    files.push_back({"module.so", std::move(entry.payload)});
    WriteBuildDirectory(options, files);
  }
  return artifact;
}

const Library& Load(Artifact& artifact, const CompileOptions& options) {
  const auto paths_of = [&](const std::string& soname) {
    const bool is_settled =
        soname.empty() || dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr;
    if (is_settled) return std::vector<std::string>();
    return FindLibrary(soname, artifact.toolchain, options.package_directories);
  };
  // No path to these is written into a module, so that it survives a moved installation.
  for (const std::string& soname : artifact.description.extra_libraries) {
    for (const std::string& path : paths_of(soname)) {
      if (dlopen(path.c_str(), RTLD_LAZY) != nullptr) break;
    }
  }
  Interface& interface = artifact.description.interface;
  const std::vector<std::string> runtime_paths = paths_of(interface.gpu_runtime);
  return Library::Load(artifact.info.path, std::move(interface), runtime_paths);
}

BuildInfo Finish(BuildInfo info, const CompileOptions& options, const Stopwatch& stopwatch) {
  info.seconds = stopwatch.seconds();
  if (options.verbose) {
    const std::string outcome = info.cache_hit ? "cache hit" : "built (" + info.miss_reason + ")";
    std::fprintf(stderr, "%shotjit: %s: %s in %.1f ms: %s\n", info.log.c_str(),
                 (options.name.empty() ? info.key : options.name).c_str(), outcome.c_str(),
                 info.seconds * 1e3, info.path.c_str());
  }
  return info;
}

}  // namespace

BuildInfo JitModule::Build(const CompileOptions& options) {
  const Stopwatch stopwatch;
  return Finish(FindOrBuild(options).info, options, stopwatch);
}

JitModule JitModule::Compile(const CompileOptions& options) {
  const Stopwatch stopwatch;
  Artifact artifact = FindOrBuild(options);
  const Library& library = Load(artifact, options);
  return {Finish(std::move(artifact.info), options, stopwatch), library};
}

const Export& JitModule::GetExport(const std::string& name) const { return library_->Find(name); }

std::vector<std::string> JitModule::names() const {
  std::vector<std::string> names;
  for (const Export& exported : library_->exports()) names.push_back(exported.signature.name);
  return names;
}

}  // namespace hotjit
