#ifndef HOTJIT_JIT_COMPILER_DEVICE_VENDOR_LIBRARY_H_
#define HOTJIT_JIT_COMPILER_DEVICE_VENDOR_LIBRARY_H_

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace hotjit::compiler {

// A toolkit's library, loaded for the rest of the process. Failures throw std::runtime_error.
class VendorLibrary {
 public:
  // Converts to any pointer.
  struct Symbol {
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
    void* address;
  };

  explicit VendorLibrary(const std::string& path)
      : handle_(Checked(dlopen(path.c_str(), RTLD_LAZY))) {}

  Symbol Find(const std::string& name) const { return {Checked(dlsym(handle_, name.c_str()))}; }

 private:
  static void* Checked(void* result) {
    if (result == nullptr)
      throw std::runtime_error(std::string("cannot use the GPU toolkit: ") + dlerror());
    return result;
  }

  void* handle_;
};

// The vendors' libraries hand over text and code by two calls: one for the size, one for the bytes.
using GetSize = int (*)(void*, size_t*);
using GetBytes = int (*)(void*, char*);

inline std::string Fetch(void* owner, GetSize get_size, GetBytes get_bytes) {
  size_t size = 0;
  if (get_size(owner, &size) != 0) return "";
  std::string bytes(size, '\0');
  return size > 0 && get_bytes(owner, bytes.data()) == 0 ? bytes : "";
}

inline std::string FetchText(void* owner, GetSize get_size, GetBytes get_bytes) {
  std::string text = Fetch(owner, get_size, get_bytes);
  // NVRTC puts a NUL between ptxas's report and its errors.
  std::erase(text, '\0');
  return text;
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_VENDOR_LIBRARY_H_
