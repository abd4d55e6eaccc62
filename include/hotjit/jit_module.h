// The C++ entry point: compile sources, or find them in the cache, and call them.
#ifndef HOTJIT_JIT_MODULE_H_
#define HOTJIT_JIT_MODULE_H_

#include <hotjit/build_info.h>
#include <hotjit/compile_error.h>
#include <hotjit/compile_options.h>
#include <hotjit/error.h>
#include <hotjit/export.h>
#include <hotjit/function.h>
#include <hotjit/stream.h>

#include <string>
#include <utility>
#include <vector>

namespace hotjit {

// Modules are never unloaded, so functions, kernels and results outlive this object.
class HOTJIT_API JitModule {
 public:
  // Throws CompileError if the build fails, and Error for a bad option. Any thread may call it.
  static JitModule Compile(const CompileOptions& options);
  // Compiles into the cache and loads nothing.
  static BuildInfo Build(const CompileOptions& options);

  // These throw Error, with the reason, for a name that is not exported or does not fit.
  template <class FunctionType>
  Function<FunctionType> GetFunction(const std::string& name) const {
    return Function<FunctionType>(GetExport(name));
  }
  Kernel GetKernel(const std::string& name) const { return Kernel(GetExport(name)); }
  const Export& GetExport(const std::string& name) const;

  std::vector<std::string> names() const;
  const BuildInfo& info() const { return info_; }

 private:
  JitModule(BuildInfo info, const Library& library) : info_(std::move(info)), library_(&library) {}

  BuildInfo info_;
  const Library* library_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_H_
