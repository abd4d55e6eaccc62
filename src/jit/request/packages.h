// All that a request's making knows of torch and TVM FFI.
#ifndef HOTJIT_JIT_REQUEST_PACKAGES_H_
#define HOTJIT_JIT_REQUEST_PACKAGES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// How the package that a Dialect names would have built the same sources.
struct Package {
  using Flags = std::vector<std::string>;

  std::string_view name;  // empty for hotjit's own dialect
  // Whether it builds for its listed or the visible targets too, when `words` name others.
  bool (*adds_own_targets)(const Flags& words, Backend backend);
  // Whether the first release built for Dialect::targets, in place of the targets in `flags`.
  bool (*first_release_took_list)(const Flags& flags);
  // Once all flags have been read: adds what it takes from the environment, and throws CompileError
  // for flags that its headers reject.
  void (*finish)(const CompileOptions& options, Request& request) = [](const CompileOptions&,
                                                                       Request&) {};
  // If true, a target list of just "native" selects the visible GPUs, and HOTJIT_ARCH is ignored.
  bool takes_native_as_default = false;
  // Whether the visible GPUs' targets come with PTX for the newest of them.
  bool adds_ptx_to_visible_targets = false;
  // What one compiler process may need for its sources.
  uint64_t build_memory = uint64_t{1} << 30;
};

// Throws Error for a name that it does not know.
const Package& PackageOf(const Dialect& dialect);

// The source that lets a drop-in's module ask its package for the current stream.
Unit MakeStreamsUnit(const Request& request);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_PACKAGES_H_
