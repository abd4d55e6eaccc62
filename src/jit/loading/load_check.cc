#include "src/jit/loading/load_check.h"

#include <dlfcn.h>
#include <link.h>

#include <map>

#include "cache/elf_file.h"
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
    for (const std::string& soname : needs_.libraries) {
      const std::string& path = paths_.emplace_back(Find(soname));
      if (path.empty() && !MayBeAbsent(soname)) return "it needs " + soname + ", which is missing";
      for (const std::string& version : needs_.versions[soname]) {
        if (LacksVersion(path, version))
          return "it needs " + version + ", which " + path + " lacks";
      }
    }
    const std::vector<std::string> missing = FindMissingSymbols();
    if (missing.empty()) return std::nullopt;
    return "it needs the symbol " + missing[0] + ", which is missing";
  }

 private:
  std::vector<std::string> FindMissingSymbols() const {
    // Such a module may take symbols from a program other than this one, such as Python.
    const auto allows_undefined = [](const std::string& flag) {
      return HasWord(flag, "undefs") || HasWord(flag, "unresolved");
    };
    if (!plan_.request.is_native() ||
        std::ranges::any_of(plan_.request.link_flags, allows_undefined))
      return {};
    std::vector<std::string> missing = needs_.symbols;
    for (void* handle : handles_)
      std::erase_if(missing, [&](const std::string& name) { return dlsym(handle, name.c_str()); });
    // dlsym sees neither a library that is not loaded, nor a symbol that has only old versions.
    for (const std::string& path : paths_) {
      const auto file = missing.empty() ? std::nullopt : cache::InputFile::Open(path);
      if (!file) return {};
      const std::set<std::string> defined = cache::ReadDefinedSymbols(*file);
      std::erase_if(missing, [&](const std::string& name) { return defined.contains(name); });
    }
    return missing;
  }

  const Description& description() {
    if (!description_) description_ = Deserialize<Description>(module_.entry.description);
    return *description_;
  }

  std::string Find(const std::string& soname) {
    // Another library of that name may be loaded here, but need not be where the module runs.
    if (!plan_.request.link_flags.empty()) {
      for (const auto& [name, path] : description().user_libraries) {
        std::string found = name == soname ? FindUserLibrary(soname, path) : "";
        if (!found.empty()) return found;
      }
    }
    if (void* handle = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD))
      return FileOf(handles_.emplace_back(handle));
    for (const std::string& path : plan_.request.dialect.libraries) {
      if (path.ends_with("/" + soname)) return path;
    }
    if (const auto paths = FindLibrary(soname, plan_.toolchain, plan_.options.package_directories);
        !paths.empty())
      return paths[0];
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
  std::vector<std::string> paths_;  // of the libraries that it needs
  std::vector<void*> handles_;      // of those that are loaded
};

}  // namespace

std::optional<std::string> FindObstacleToLoading(const cache::Module& module, const Plan& plan) {
  const Dialect& dialect = plan.request.dialect;
  const std::optional<cache::InputFile> file = cache::InputFile::Open(module.path);
  if (!file || dialect.stands_in || dialect.output != "library") return std::nullopt;
  if (!cache::IsSharedLibrary(*file)) return "it is no shared library";
  return LoadCheck(module, *file, plan).Run();
}

}  // namespace hotjit
