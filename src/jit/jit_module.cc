#include <dlfcn.h>
#include <hotjit/jit_module.h>

#include <chrono>
#include <cstdio>

#include "src/jit/build_directory.h"
#include "src/jit/module_source.h"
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

void Summarize(Description& description, BuildInfo& info) {
  constexpr const char* kStreamModes[] = {"off", "redirect", "fence"};
  info.stream_mode = kStreamModes[static_cast<int>(description.interface.stream_mode)];
  info.device_compiler = std::move(description.device_compiler);
  info.fallback_reason = std::move(description.fallback_reason);
  info.kernels = std::move(description.kernels);
  info.device_images = std::move(description.device_images);
  info.log = std::move(description.log);
}

Artifact Unpack(const cache::StoredEntry& stored, const ModuleSource& source,
                const CompileOptions& options) {
  Artifact artifact{{}, Deserialize<Description>(stored.entry.description), source.toolchain()};
  BuildInfo& info = artifact.info;
  info.key = source.key();
  info.path = stored.path;
  info.miss_reason = source.miss_reason();
  info.cache_hit = info.miss_reason.empty();
  Summarize(artifact.description, info);
  if (!options.build_directory.empty()) {
    auto files = Deserialize<std::vector<NamedText>>(stored.entry.attachments);
    files.push_back({"module.so", stored.entry.payload});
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
  ModuleSource source(options);
  const cache::StoredEntry stored = source.Get();
  source.Accept(stored.path);
  return Finish(Unpack(stored, source, options).info, options, stopwatch);
}

JitModule JitModule::Compile(const CompileOptions& options) {
  const Stopwatch stopwatch;
  ModuleSource source(options);
  cache::StoredEntry stored = source.Get();
  std::string found_at = stored.path;
  while (true) {
    Artifact artifact = Unpack(stored, source, options);
    try {
      const Library& library = Load(artifact, options);
      source.Accept(found_at);
      return {Finish(std::move(artifact.info), options, stopwatch), library};
    } catch (const Error& error) {
      if (stored.path == found_at && !cache::StampOf(stored.path)) {
        stored.path = ModuleSource::Restore(stored.entry);
        continue;
      }
      // A build on this machine would link against this machine's libraries, and so may load.
      if (!artifact.info.cache_hit) {
        source.DiscardIfRedundant(found_at);
        throw;
      }
      source.Reject(found_at,
                    {"cannot run here",
                     std::string("this machine cannot run the cached entry: ") + error.what()});
      stored = source.Get();
      found_at = stored.path;
    }
  }
}

const Export& JitModule::GetExport(const std::string& name) const { return library_->Find(name); }

std::vector<std::string> JitModule::names() const {
  std::vector<std::string> names;
  for (const Export& exported : library_->exports()) names.push_back(exported.signature.name);
  return names;
}

}  // namespace hotjit
