#ifndef HOTJIT_CACHE_REMOTE_SYSTEM_LIBRARY_H_
#define HOTJIT_CACHE_REMOTE_SYSTEM_LIBRARY_H_

#include <dlfcn.h>

#include <initializer_list>
#include <stdexcept>
#include <string>

namespace hotjit::cache::remote {

// One of the machine's own libraries, loaded on first use and never unloaded. Unlike a linked copy,
// it costs a cache hit nothing, and has the machine's certificates and security updates. Failures
// throw std::runtime_error.
class SystemLibrary {
 public:
  // Takes the first of the names that loads.
  explicit SystemLibrary(std::initializer_list<const char*> sonames) {
    std::string first_problem;
    for (const char* soname : sonames) {
      handle_ = dlopen(soname, RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      if (first_problem.empty()) first_problem = dlerror();
    }
    throw std::runtime_error("install " + std::string(*sonames.begin()) + " (" + first_problem +
                             ")");
  }

  template <class Function>
  Function* Find(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(dlerror());
    return reinterpret_cast<Function*>(address);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace hotjit::cache::remote

// Declares a member that is named, and typed, after a function of `library`.
#define HOTJIT_IMPORT(library, name) \
  decltype(::name)* name = (library).Find<decltype(::name)>(#name)

#endif  // HOTJIT_CACHE_REMOTE_SYSTEM_LIBRARY_H_
