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

#include <functional>
#include <future>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hotjit {

using BuildResult = std::variant<BuildInfo, CompileError>;

// The functions are called only on the thread that calls BuildMany.
struct BatchOptions {
  // Draws a bar on stderr, if that is a terminal.
  bool show_progress = true;
  // Takes each build that the caches lack, with its request's index. It is to pass `order` to
  // JitModule::FillOrder, on any machine, and to yield what that returns.
  std::function<std::future<std::string>(const std::string& order, size_t index)> executor;
  // Called many times a second. An exception from it, or from `executor`, stops the batch.
  std::function<void()> check_interrupt;
};

// Modules are never unloaded, so functions, kernels and results outlive this object.
class HOTJIT_API JitModule {
 public:
  // Throws CompileError if the build fails, and Error for a bad option. Any thread may call it.
  static JitModule Compile(const CompileOptions& options);
  // Compiles into the cache and loads nothing.
  static BuildInfo Build(const CompileOptions& options);
  // Builds in parallel, and equal requests once. The results are in the order of the requests.
  static std::vector<BuildResult> BuildMany(const std::vector<CompileOptions>& requests,
                                            const BatchOptions& batch = {});
  // A worker's half of BatchOptions::executor. Of `here`, it reads only `dialect`, for the worker's
  // own copy of that package, `package_directories` and `check_interrupt`.
  static std::string FillOrder(const std::string& order, const CompileOptions& here = {});

  // These throw Error, with the reason, for a name that is not exported or does not fit.
  template <class FunctionType>
  Function<FunctionType> GetFunction(const std::string& name) const {
    return Function<FunctionType>(GetExport(name));
  }
  Kernel GetKernel(const std::string& name) const { return Kernel(GetExport(name)); }
  const Export& GetExport(const std::string& name) const;

  std::vector<std::string> names() const;
  // The functions that the sources define and that are not exported, each with the reason.
  const std::map<std::string, std::string>& left_out() const;
  const BuildInfo& info() const { return info_; }

 private:
  JitModule(BuildInfo info, const Library& library) : info_(std::move(info)), library_(&library) {}

  BuildInfo info_;
  const Library* library_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_H_
