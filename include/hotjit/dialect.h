#ifndef HOTJIT_DIALECT_H_
#define HOTJIT_DIALECT_H_

#include <string>
#include <vector>

namespace hotjit {

// Describes another package's way of writing modules, for the drop-in entry points. Such a source
// sees none of hotjit's headers, exports its functions itself, and is called through that package.
struct Dialect {
  std::string name;      // "torch" or "tvm_ffi"; empty for hotjit's own
  std::string identity;  // of the package's build, for the key
  std::vector<std::string> include_paths;
  std::vector<std::string> macros;     // "NAME" or "NAME=value", that its headers depend on
  std::vector<std::string> libraries;  // paths; their GPU work follows the package's stream

  // Whether every source gets the package's headers. If not, a source gets them precompiled only
  // if it includes one of `main_headers` itself.
  bool has_implicit_headers = true;
  std::vector<std::string> main_headers;
  std::string epilogue;  // follows cpp_sources, or cuda_sources if there are none

  std::string output = "library";  // or "object" or "program", which cannot be loaded

  // What the package's own variable names. They join the flags' targets where the package adds
  // them.
  std::vector<std::string> targets = {};
};

}  // namespace hotjit

#endif  // HOTJIT_DIALECT_H_
