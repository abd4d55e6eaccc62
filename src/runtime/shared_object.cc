#include "src/runtime/shared_object.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

using Failures = std::map<const link_map*, std::string>;

Failures& FailedConstructors() {
  static auto* const kFailures = new Failures;
  return *kFailures;
}

const link_map* LoadedAs(const char* name) {
  link_map* library = nullptr;
  if (void* handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD))
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library));
  return library;
}

std::vector<const link_map*> NeededBy(const link_map& library) {
  const char* names = nullptr;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) names = reinterpret_cast<const char*>(entry->d_un.d_ptr);
  }
  std::vector<const link_map*> needed;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) needed.push_back(LoadedAs(names + entry->d_un.d_val));
  }
  return needed;
}

// The dynamic linker counts a library as initialised once its constructors have started. So after
// one has thrown, a second dlopen succeeds. This refuses that library and all that depend on it.
void RefuseIfHalfInitialised(const std::string& path) {
  Failures failures;
  {
    const std::lock_guard lock(ProcessMutex());
    failures = FailedConstructors();
  }
  if (failures.empty()) return;
  std::set<const link_map*> seen = {nullptr};
  for (std::vector pending = {LoadedAs(path.c_str())}; !pending.empty();) {
    const link_map* library = pending.back();
    pending.pop_back();
    if (!seen.insert(library).second) continue;
    if (failures.contains(library)) throw LoadRefused(failures.at(library));
    std::ranges::copy(NeededBy(*library), std::back_inserter(pending));
  }
}

// glibc holds a lock while constructors run, and an exception leaves dlopen without releasing it.
// Every other thread would then hang at its next import. The lock has no name of its own, but it is
// the one recursive mutex in the dynamic linker's state that this thread owns.
bool ReleaseLoaderLock() {
  void* state = dlsym(RTLD_DEFAULT, "_rtld_global");
  Dl_info place{};
  void* symbol = nullptr;
  if (state == nullptr || dladdr1(state, &place, &symbol, RTLD_DL_SYMENT) == 0 ||
      symbol == nullptr) {
    return false;
  }
  const size_t size = static_cast<const ElfW(Sym)*>(symbol)->st_size;
  const pid_t self = gettid();
  for (size_t at = 0; at + sizeof(pthread_mutex_t) <= size; at += alignof(pthread_mutex_t)) {
    auto* mutex = reinterpret_cast<pthread_mutex_t*>(static_cast<char*>(state) + at);
    const auto& fields = mutex->__data;
    if (fields.__kind == PTHREAD_MUTEX_RECURSIVE_NP && fields.__owner == self &&
        fields.__count > 0) {
      return pthread_mutex_unlock(mutex) == 0;
    }
  }
  return false;
}

[[noreturn]] void NoteFailedConstructor(const std::string& path, Suspects suspects,
                                        const std::string& what) {
  std::string reason = "a static constructor of '" + path + "' threw an exception: " + what;
  // Record the failure before releasing the dynamic linker's lock, so that no other thread can open
  // the library first. The libraries that were loaded along with it follow it in the linker's list.
  for (const link_map* library = LoadedAs(path.c_str()); library != nullptr;
       library = suspects == Suspects::kItsLibrariesToo ? library->l_next : nullptr) {
    const std::lock_guard lock(ProcessMutex());
    FailedConstructors()[library] = reason;
  }
  if (!ReleaseLoaderLock())
    reason += ". Other threads cannot load libraries now, so restart the program";
  throw LoadRefused(reason);
}

// It must not allocate: the process may be out of memory mappings, and malloc may need one.
template <class Visit>
void ReadInPieces(const char* path, Visit visit) {
  const int fd = open(path, O_RDONLY | O_CLOEXEC);
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = read(fd, piece.data(), piece.size() - 1)) > 0;) {
    visit(std::span(piece.data(), size));
  }
  if (fd >= 0) close(fd);
}

}  // namespace

void* OpenSharedObject(const std::string& path, Suspects suspects) {
  void* handle = nullptr;
  // glibc declares that dlopen throws nothing, and a compiler that knew would drop the handlers.
  void* (*volatile open_library)(const char*, int) = dlopen;
  try {
    handle = open_library(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (const std::exception& error) {
    NoteFailedConstructor(path, suspects, error.what());
  } catch (const char* text) {
    NoteFailedConstructor(path, suspects, text == nullptr ? "" : text);
  } catch (...) {
    NoteFailedConstructor(path, suspects, "one that is no std::exception");
  }
  if (handle != nullptr) RefuseIfHalfInitialised(path);
  return handle;
}

std::string FindLoadedFile(const std::string& name) {
  struct Search {
    std::string ending;
    std::string path;
  } search{"/" + name, ""};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* context) {
        Search& search = *static_cast<Search*>(context);
        if (std::string_view(library->dlpi_name).ends_with(search.ending))
          search.path = library->dlpi_name;
        return search.path.empty() ? 0 : 1;
      },
      &search);
  return search.path;
}

std::string ExplainIfOutOfMappings() {
  // A failed load has unmapped the module and its libraries again, so the count is by now a little
  // under the limit.
  constexpr int64_t kSlack = 64;
  int64_t limit = 0;
  int64_t used = 0;
  ReadInPieces("/proc/sys/vm/max_map_count",
               [&](std::span<char> text) { limit = std::strtol(text.data(), nullptr, 10); });
  ReadInPieces("/proc/self/maps",
               [&](std::span<char> text) { used += std::ranges::count(text, '\n'); });
  if (limit == 0 || used + kSlack < limit) return "";
  return ". The process has reached the kernel's limit of " + std::to_string(limit) +
         " memory mappings, and modules are never unloaded. Raise it with "
         "`sysctl vm.max_map_count`, or spread the modules over several processes";
}

}  // namespace hotjit
