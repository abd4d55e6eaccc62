#include "src/jit/loading/user_libraries.h"

#include <dlfcn.h>
#include <link.h>

#include <map>

#include "cache/digest.h"
#include "cache/elf_file.h"
#include "src/jit/request/toolkits/binary_identity.h"
#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/runtime/shared_object.h"
#include "src/support/environment.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

// Read from memory, since the library's file may have been replaced after it was loaded.
std::string BuildIdOfLoaded(const link_map& library) {
  struct Search {
    const link_map& library;
    std::string id;
  } search{library, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* context) {
        Search& search = *static_cast<Search*>(context);
        if (info->dlpi_addr != search.library.l_addr) return 0;
        for (int i = 0; i < info->dlpi_phnum && search.id.empty(); ++i) {
          const ElfW(Phdr) & segment = info->dlpi_phdr[i];
          if (segment.p_type != PT_NOTE) continue;
          search.id = cache::FindBuildId(
              {reinterpret_cast<const char*>(info->dlpi_addr + segment.p_vaddr), segment.p_memsz});
        }
        return 1;
      },
      &search);
  return search.id;
}

struct LoadedLibrary {
  std::string path;
  std::string identity;               // as IdentifyBinary gives it; empty if it cannot be known
  std::optional<cache::Stamp> stamp;  // of a file that is known to have that identity
};

// The first answer for each library is remembered. One with no build ID can be identified only by
// its file, and that may be replaced later.
LoadedLibrary Describe(void* handle) {
  static auto* const kSeen = new std::map<void*, LoadedLibrary>;
  {
    const std::lock_guard lock(ProcessMutex());
    if (const auto seen = kSeen->find(handle); seen != kSeen->end()) return seen->second;
  }
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  LoadedLibrary loaded{library->l_name, "", std::nullopt};
  if (const std::string id = BuildIdOfLoaded(*library); !id.empty()) {
    loaded.identity = cache::Digest::Of(id).Hex();
  } else {
    loaded.stamp = cache::StampOf(loaded.path);
    if (loaded.stamp) loaded.identity = IdentifyBinary(loaded.path);
  }
  const std::lock_guard lock(ProcessMutex());
  return kSeen->try_emplace(handle, std::move(loaded)).first->second;
}

}  // namespace

std::string FindUserLibrary(const std::string& soname, const std::string& linked_path) {
  std::vector<std::string> directories = Split(EnvironmentVariable("LD_LIBRARY_PATH"), ":");
  directories.push_back(cache::ParentOf(linked_path));
  std::string beside = soname.find('/') == std::string::npos ? FindIn(directories, soname) : "";
  if (!beside.empty()) return beside;
  const std::optional<cache::InputFile> linked = cache::InputFile::Open(linked_path);
  const std::string its_soname = linked ? cache::ReadSoname(*linked) : "";
  return linked && (its_soname.empty() || its_soname == soname) ? linked_path : "";
}

void LoadUserLibrary(const std::string& soname, const std::string& linked_path) {
  const std::string wanted = FindUserLibrary(soname, linked_path);
  if (wanted.empty()) return;
  // A library that has no soname is known by its file's name, once a module has needed it.
  void* namesake = dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (namesake == nullptr) {
    // One that needs the module's own symbols fails here, and loads along with the module.
    if (void* handle = OpenSharedObject(wanted, Suspects::kItsLibrariesToo)) Describe(handle);
    return;
  }
  const LoadedLibrary loaded = Describe(namesake);
  if (loaded.stamp == cache::StampOf(wanted) || loaded.identity == IdentifyBinary(wanted)) {
    OpenSharedObject(soname);  // which throws if its constructors did
    return;
  }
  const std::string other = loaded.path == wanted
                                ? "an earlier version of that file"
                                : "another library of that name, '" + loaded.path + "'";
  throw LoadRefused("it needs '" + wanted + "' as " + soname + ", and this process has loaded " +
                    other + ". Give them different sonames, or use a new process");
}

}  // namespace hotjit
