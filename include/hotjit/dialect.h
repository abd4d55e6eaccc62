#ifndef HOTJIT_DIALECT_H_
#define HOTJIT_DIALECT_H_

#include <string>
#include <vector>

namespace hotjit {

// Describes another package's way of writing modules, for the drop-in entry points. Such a source
// sees none of hotjit's headers, exports its functions itself, and is called through that package.
struct Dialect {
  std::string name;      // "torch" or "tvm_ffi"; empty for hotjit's own
  std::string identity;  // tells one build of the package from another, in the cache key
  std::vector<std::string> include_paths;
  std::vector<std::string> macros;     // "NAME" or "NAME=value", that its headers depend on
  std::vector<std::string> libraries;  // paths; they use the package's stream, so need no fence

  // Whether every source gets the package's headers. If not, a source gets them precompiled once it
  // includes one of them. `main_headers` stand for the whole package, the first most of all.
  bool has_implicit_headers = true;
  std::vector<std::string> main_headers;
  std::string epilogue;  // source text to append to cpp_sources, or else to cuda_sources

  std::string output = "library";  // or "object" or "program", which cannot be loaded

  // The GPU targets in the package's own variable, such as TORCH_CUDA_ARCH_LIST. They are added to
  // those in the flags whenever the package's loader would add them.
  std::vector<std::string> targets = {};

  // Whether the caller saves a copy of the library, which must therefore hold all of its kernels.
  bool is_saved = false;
  // Whether to build what nvcc or g++ would: code with no checks, that keeps stream 0, and that
  // needs nothing of hotjit's. `name` may be empty, for a source that uses neither package.
  bool stands_in = false;
};

}  // namespace hotjit

#endif  // HOTJIT_DIALECT_H_
