#include "src/jit/loading/load_check.h"

#include <dlfcn.h>
#include <link.h>

#include <map>

#include "cache/elf_file.h"
#include "src/jit/loading/libraries.h"
#include "src/jit/loading/user_libraries.h"
#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

std::string FileOf(void* handle) {
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  return library->l_name;
}

// Every hit asks about the C and C++ libraries, so the answers are remembered.
bool LacksVersion(const std::string& path, const std::string& version) {
  using File = std::pair<std::string, int64_t>;
  static auto* const kVersions = new std::map<File, std::set<std::string>>;
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  if (!file) return false;
  const std::lock_guard lock(ProcessMutex());
  const auto [known, is_new] = kVersions->try_emplace({path, file->stamp().changed_ns});
  if (is_new) known->second = cache::ReadDefinedVersions(*file);
  return !known->second.empty() && !known->second.contains(version);
}

class LoadCheck {
 public:
  LoadCheck(const cache::Module& module, const cache::InputFile& file, const Plan& plan)
      : module_(module), plan_(plan), needs_(cache::ReadNeeds(file)) {}

  std::optional<std::string> Run() {
    std::vector<void*> handles = {RTLD_DEFAULT};
    for (const std::string& soname : needs_.libraries) {
      void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
      if (handle != nullptr) handles.push_back(handle);
      const std::string path = handle == nullptr ? FindUnloaded(soname) : FileOf(handle);
      if (path.empty() && !MayBeAbsent(soname)) return "it needs " + soname + ", which is missing";
      for (const std::string& version : needs_.versions[soname]) {
        if (LacksVersion(path, version))
          return "it needs " + version + ", which " + path + " lacks";
      }
    }
    // A drop-in's module also takes symbols from Python, which need not be this process.
    if (handles.size() <= needs_.libraries.size() || !plan_.request.is_native() ||
        !plan_.request.link_flags.empty())
      return std::nullopt;
    for (const std::string& symbol : needs_.symbols) {
      const auto defines_it = [&](void* handle) { return dlsym(handle, symbol.c_str()); };
      if (std::ranges::none_of(handles, defines_it))
        return "it needs the symbol " + symbol + ", which is missing";
    }
    return std::nullopt;
  }

 private:
  const Description& description() {
    if (!description_) description_ = Deserialize<Description>(module_.entry.description);
    return *description_;
  }

  std::string FindUnloaded(const std::string& soname) {
    for (const auto& [name, path] : description().user_libraries) {
      std::string found =
          name == soname ? FindUserLibrary(soname, FollowPackages(module_, plan_)(path)) : "";
      if (!found.empty()) return found;
    }
    for (const std::string& path : plan_.request.dialect.libraries) {
      if (path.ends_with("/" + soname)) return path;
    }
    if (const auto paths = PathsToLoad(soname, plan_); !paths.empty()) return paths[0];
    if (std::string path = FindIn(needs_.run_path, soname); !path.empty()) return path;
    // Only the dynamic linker knows the system's folders.
    void* handle = MayBeAbsent(soname) ? nullptr : dlopen(soname.c_str(), RTLD_LAZY);
    return handle == nullptr ? "" : FileOf(handle);
  }

  // A build for another machine may link a library that cannot be loaded here, such as the stub of
  // the GPU's driver. Another build would only link it again.
  bool MayBeAbsent(const std::string& soname) {
    const bool was_asked_for = std::ranges::count(description().extra_libraries, soname) > 0;
    return soname.starts_with("libcuda.so") || (plan_.can_build() && was_asked_for);
  }

  const cache::Module& module_;
  const Plan& plan_;
  cache::LibraryNeeds needs_;
  std::optional<Description> description_;
};

}  // namespace

std::optional<std::string> FindObstacleToLoading(const cache::Module& module, const Plan& plan) {
  const Dialect& dialect = plan.request.dialect;
  const std::optional<cache::InputFile> file = cache::InputFile::Open(module.path);
  if (!file || dialect.stands_in || dialect.output != "library") return std::nullopt;
  if (!cache::IsSharedLibrary(*file)) return "it is no shared library";
  return LoadCheck(module, *file, plan).Run();
}

std::optional<std::string> FindObstacleToCopying(const cache::Module& module, const Plan& plan) {
  const CompileOptions& options = plan.options;
  if (!plan.can_build() || (options.build_directory.empty() && !options.dialect.is_saved))
    return std::nullopt;
  const Relocate relocate = FollowPackages(module, plan);
  for (const auto& [soname, path] :
       Deserialize<Description>(module.entry.description).user_libraries) {
    if (relocate(path) != path) return "a copy of it would look for '" + path + "'";
  }
  return std::nullopt;
}

}  // namespace hotjit
