#ifndef HOTJIT_COMPILE_OPTIONS_H_
#define HOTJIT_COMPILE_OPTIONS_H_

#include <hotjit/dialect.h>

#include <functional>
#include <string>
#include <vector>

namespace hotjit {

struct CompileOptions {
  // Each list is joined into one translation unit.
  std::vector<std::string> cpp_sources;
  std::vector<std::string> cuda_sources;
  // Paths of .c, .cc, .cpp, .cxx, .cu, .cuh and .hip files. Each is a translation unit.
  std::vector<std::string> files;

  // A label for listings. It is not part of the key.
  std::string name;
  // Names to export; qualified names and instantiations work.
  std::vector<std::string> functions;
  // With `functions` empty, export every bindable function and kernel at global scope.
  bool infer_functions = true;

  std::vector<std::string> extra_cflags;
  std::vector<std::string> extra_cuda_cflags;  // spelled as for nvcc or hipcc
  std::vector<std::string> extra_ldflags;
  std::vector<std::string> extra_include_paths;

  // Also receives the generated sources and the library.
  std::string build_directory;
  std::string backend;            // "cuda" or "hip"
  std::vector<std::string> arch;  // "sm_90", "9.0a", "gfx942"
  std::string device_compiler = "auto";
  // Whether stream 0 inside the module means the caller's stream.
  bool follow_stream = true;
  bool verbose = false;
  Dialect dialect;

  // Where to look for NVIDIA's wheels, besides the folder that hotjit is installed in.
  std::vector<std::string> package_directories;
  // Called many times a second while a build runs. An exception from it stops the build.
  std::function<void()> check_interrupt;

  // Whether JitModule::Compile leaves each CUDA kernel's device code until it is first used.
  bool lazy_kernels = false;
  // Whether an index outside an Accessor is an exception on the host and an assertion in a kernel.
  bool check_bounds = false;
  // A module file for JitModule::Compile to load, if it was built from the same content, flags and
  // exports, and covers the targets.
  std::string prebuilt;
};

}  // namespace hotjit

#endif  // HOTJIT_COMPILE_OPTIONS_H_
