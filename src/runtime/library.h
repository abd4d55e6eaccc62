#ifndef HOTJIT_RUNTIME_LIBRARY_H_
#define HOTJIT_RUNTIME_LIBRARY_H_

#include <hotjit/call.h>

#include <atomic>
#include <string>
#include <vector>

#include "src/runtime/interface.h"

namespace hotjit {

class GpuRuntime;

// A compiled library in this process. It is never unloaded: results and captured graphs point
// into it.
class Library {
 public:
  // Two different libraries must never have the same `path`: given a path that it has seen, dlopen
  // returns what it loaded before. Throws LoadError if the library does not load.
  static const Library& Load(const std::string& path, Interface interface,
                             const std::vector<std::string>& gpu_runtime_paths);

  // Throws Error with the reason if `name` is not exported.
  const Export& Find(const std::string& name) const;

  // Empty for a class that no function returns.
  const Methods& MethodsOf(const std::string& name) const;
  // The export that is the function with this symbol, or null.
  const Export* FindSymbol(const std::string& symbol) const;

  // Describes a launch on `device` that failed with `status`. It also clears the runtime's last
  // error, for which the next caller of the runtime would be blamed.
  std::string TakeLaunchError(int status, int device) const;
  // Throws Error if the module has no code for `device`, and its vendor cannot be left to say so.
  void RequireCodeFor(int device) const;

  const std::vector<Export>& exports() const { return exports_; }
  const Interface& interface() const { return interface_; }
  // Null for host-only code.
  const GpuRuntime* gpu_runtime() const { return gpu_runtime_; }

 private:
  Library(void* handle, Interface interface, const GpuRuntime* gpu_runtime);

  Interface interface_;
  const GpuRuntime* gpu_runtime_;
  std::string targets_;  // separated by spaces
  std::vector<Export> exports_;
  std::vector<std::string> symbols_;  // one for each export
  std::map<std::string, Methods> methods_;
  mutable std::atomic<uint64_t> checked_devices_ =
      0;  // a bit for each that RequireCodeFor has passed
};

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_LIBRARY_H_
