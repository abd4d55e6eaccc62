#include "src/jit/request/toolkits/cuda_toolkit.h"

#include <hotjit/compile_error.h>

#include <functional>
#include <optional>
#include <set>

#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/runtime/gpu/cuda.h"
#include "src/support/environment.h"
#include "src/support/made_once.h"

namespace hotjit {
namespace {

constexpr int kCudaMajorVersions[] = {13, 12};
constexpr int kHighestMinorVersion = 15;
// From this release on, NVRTC addresses shared memory with 32 bits, as nvcc does.
constexpr int kPreferredMajor = 13;
constexpr int kPreferredMinor = 1;

constexpr const char* kTargetFolder = "/targets/x86_64-linux";

// A toolkit, a conda environment or a CUDA 13 wheel: one tree.
GpuToolkit LayOutTree(const std::string& root) {
  GpuToolkit toolkit;
  toolkit.header_root = toolkit.root = RealPath(root);
  for (const char* part : {kTargetFolder, ""}) {
    const std::string base = toolkit.root + part;
    if (!Exists(base + "/include")) continue;
    // Conda's own include folder holds all of its packages, and is not the toolkit's.
    const std::string headers = RealPath(base + "/include");
    toolkit.include_directories = {headers};
    toolkit.library_directories = {base + "/lib64", base + "/lib"};
    for (const std::string& tail : {kTargetFolder + std::string("/include"), {"/include"}}) {
      if (!headers.ends_with(tail)) continue;
      toolkit.header_root = headers.substr(0, headers.size() - tail.size());
      break;
    }
    break;
  }
  return toolkit;
}

// CUDA 12 wheels: a tree for each component.
GpuToolkit LayOutComponents(const std::string& root) {
  GpuToolkit toolkit;
  toolkit.header_root = toolkit.root = RealPath(root);
  for (const std::string& component : cache::ListDirectory(toolkit.root)) {
    const std::string base = toolkit.root + "/" + component;
    if (component == "cu13" || !Exists(base + "/include")) continue;
    toolkit.include_directories.push_back(base + "/include");
    toolkit.library_directories.push_back(base + "/lib");
  }
  return toolkit;
}

// Fills in the rest of `toolkit`, or names what it lacks.
std::optional<std::string> CompleteCuda(GpuToolkit& toolkit) {
  for (const int major : kCudaMajorVersions) {
    toolkit.major_version = major;
    toolkit.compiler_library =
        FindIn(toolkit.library_directories, "libnvrtc.so." + std::to_string(major));
    if (!toolkit.compiler_library.empty()) break;
  }
  if (toolkit.compiler_library.empty()) return "libnvrtc.so.12 or libnvrtc.so.13";
  std::vector<std::string> lacks;
  for (const char* header : {"cuda_runtime.h", "crt/host_config.h"}) {
    if (FindIn(toolkit.include_directories, header).empty()) lacks.emplace_back(header);
  }
  const std::string major = std::to_string(toolkit.major_version);
  toolkit.runtime_library = FindIn(toolkit.library_directories, "libcudart.so." + major);
  if (toolkit.runtime_library.empty()) lacks.push_back("libcudart.so." + major);

  const std::string beside = std::filesystem::path(toolkit.compiler_library).parent_path();
  for (int minor = 0; minor <= kHighestMinorVersion && toolkit.builtins_library.empty(); ++minor) {
    toolkit.minor_version = minor;
    toolkit.builtins_library =
        FindIn({beside}, "libnvrtc-builtins.so." + major + "." + std::to_string(minor));
  }
  if (toolkit.builtins_library.empty()) lacks.emplace_back("libnvrtc-builtins.so");

  toolkit.assembler_library = FindIn(toolkit.library_directories, "libnvJitLink.so." + major);
  toolkit.math_bitcode =
      FindIn({toolkit.root, toolkit.root + "/cuda_nvcc"}, "nvvm/libdevice/libdevice.10.bc");
  if (toolkit.header_root != toolkit.root) toolkit.math_bitcode = RealPath(toolkit.math_bitcode);

  if (const std::string cccl = FindIn(toolkit.include_directories, "cccl"); !cccl.empty()) {
    toolkit.include_directories.push_back(cccl);
  }
  if (FindIn(toolkit.include_directories, "nv/target").empty())
    lacks.emplace_back("the CCCL headers");
  return lacks.empty() ? std::nullopt : std::optional(Join(lacks, ", "));
}

struct Place {
  GpuToolkit (*lay_out)(const std::string&);
  std::string root;
  bool is_of_environment;  // pip's or conda's
};

// Calls `visit` for each place that may hold a toolkit, until it returns true.
bool VisitPlaces(const std::vector<std::string>& package_directories,
                 const std::function<bool(const Place&)>& visit) {
  std::set<std::string> seen;
  for (const std::string& directory : package_directories) {
    const std::string wheels = directory + "/nvidia";
    if (!seen.insert(wheels).second || !Exists(wheels)) continue;
    if (visit({LayOutTree, wheels + "/cu13", true}) ||
        (Exists(wheels + "/cuda_nvrtc") && visit({LayOutComponents, wheels, true}))) {
      return true;
    }
  }
  const auto visit_tree = [&](const std::string& root) { return visit({LayOutTree, root, false}); };
  return visit({LayOutTree, EnvironmentVariable("CONDA_PREFIX"), true}) ||
         visit_tree(EnvironmentVariable("CUDA_HOME")) ||
         visit_tree(EnvironmentVariable("CUDA_PATH")) || visit_tree(InstallationOf("nvcc")) ||
         visit_tree("/usr/local/cuda") || visit_tree("/opt/cuda") ||
         std::ranges::any_of(VersionedFolders("/usr/local", "cuda-"), visit_tree);
}

// Of all that those places depend on.
size_t HashSettings(const std::vector<std::string>& package_directories) {
  std::string text = Join(package_directories, "\n");
  for (const char* variable : {"CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "PATH"})
    text += "\n" + EnvironmentVariable(variable);
  return std::hash<std::string>()(text);
}

}  // namespace

GpuToolkit FindCudaToolkit(const std::vector<std::string>& package_directories) {
  ToolkitSearch search(CompleteCuda);
  if (const std::string home = EnvironmentVariable("HOTJIT_CUDA_HOME"); !home.empty()) {
    if (search.Try(LayOutTree, home) || search.Try(LayOutComponents, home)) return search.found();
    throw CompileError("HOTJIT_CUDA_HOME is '" + home + "', which is no complete CUDA toolkit" +
                       search.shortcomings());
  }
  // A runtime works with any driver of its own major release or a later one.
  const int driver_major = MadeOnce([] { return cuda_runtime::DriverVersion(); }) / 1000;
  // Every cache hit comes here, so a search for a newer toolkit that found none is not repeated.
  thread_local size_t searched_in_vain = 0;
  const size_t settings = HashSettings(package_directories);
  const bool looks_for_newer =
      (driver_major == 0 || driver_major >= kPreferredMajor) && settings != searched_in_vain;
  std::optional<GpuToolkit> best;
  std::optional<GpuToolkit> too_new;
  std::set<std::string> searched;
  const bool is_settled = VisitPlaces(package_directories, [&](const Place& place) {
    if (!searched.insert(place.root).second || !search.Try(place.lay_out, place.root)) return false;
    const GpuToolkit& found = search.found();
    if (driver_major != 0 && found.major_version > driver_major) {
      if (!too_new) too_new = found;
      return false;
    }
    const bool is_preferred = found.IsAtLeast(kPreferredMajor, kPreferredMinor);
    if (best && !is_preferred) return false;
    best = found;
    // An environment's packages were built for its major release, and modules share their runtime.
    return is_preferred || !looks_for_newer ||
           (place.is_of_environment && found.major_version < kPreferredMajor);
  });
  if (best) {
    if (!is_settled) searched_in_vain = settings;
    return *best;
  }
  // It can still build, perhaps for another machine. A launch here will say what to install.
  if (too_new) return *too_new;
  const std::string extra = driver_major == 0 || driver_major >= 13 ? "cu13" : "cu12";
  throw CompileError("CUDA sources need NVRTC and the CUDA headers. Run `pip install 'hotjit[" +
                     extra + "]'`, or set HOTJIT_CUDA_HOME to a toolkit" + search.shortcomings());
}

std::vector<std::string> NvidiaWheelLibraries(const std::vector<std::string>& package_directories) {
  std::vector<std::string> libraries;
  for (const std::string& directory : package_directories) {
    for (const std::string& component : cache::ListDirectory(directory + "/nvidia")) {
      libraries.push_back(directory + "/nvidia/" + component + "/lib");
    }
  }
  return libraries;
}

}  // namespace hotjit
