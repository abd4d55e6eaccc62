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
#include <hotjit/templates.h>

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace hotjit {

using BuildResult = std::variant<BuildInfo, CompileError>;

// `executor` and `check_interrupt` are called only on the thread that calls BuildMany.
struct BatchOptions {
  // Draws a bar on stderr, if that is a terminal.
  bool show_progress = true;
  // If set, it runs the builds that miss. `order` is the request at `index`, serialised. Pass it to
  // JitModule::FillOrder on any machine, and fulfil the future with what that returns.
  std::function<std::future<std::string>(const std::string& order, size_t index)> executor;
  // Called many times a second. An exception from it, or from `executor`, stops the batch.
  std::function<void()> check_interrupt;
};

// One of a module's functions, built again by itself from the sources as they were loaded.
struct Variant {
  std::string name;                      // such as "gemm<float, 4>"
  std::vector<std::string> macros = {};  // "NAME=value"; they come after the module's own flags
};

// A variant that has been loaded. It lives as long as the process.
struct Instance {
  const Export* function;
  BuildInfo info;  // of the library that it is in
};

struct ModuleRecipe;

// Modules are never unloaded, so functions, kernels and results outlive this object.
class HOTJIT_API JitModule {
 public:
  // Throws CompileError if the build fails, and Error for a bad option. Any thread may call it.
  static JitModule Compile(const CompileOptions& options);
  // Compiles into the cache and loads nothing.
  static BuildInfo Build(const CompileOptions& options);
  // Likewise, and writes the module to a file, with these variants.
  static BuildInfo BuildFile(const CompileOptions& options, const std::string& file,
                             const std::vector<Variant>& variants = {});
  // Loads a module file, with no sources or compiler. Throws Error if the file is damaged or too
  // new, LoadError if this machine cannot run it, and std::system_error if it cannot be read. Of
  // `here`, only `package_directories` and `verbose` count.
  static JitModule Load(const std::string& file, const CompileOptions& here = {});
  // Builds in parallel, and equal requests once. The results are in the order of the requests.
  static std::vector<BuildResult> BuildMany(const std::vector<CompileOptions>& requests,
                                            const BatchOptions& batch = {});
  // Builds an order from BatchOptions::executor, on a worker. `here` describes the worker: only its
  // `dialect` (the worker's own torch or TVM FFI), `package_directories` and `check_interrupt`
  // count.
  static std::string FillOrder(const std::string& order, const CompileOptions& here = {});

  // These throw Error, with the reason, for a name that is not exported or does not fit. For a
  // name such as "scale<float, 4>" they call Instantiate, and so may throw CompileError.
  template <class FunctionType>
  Function<FunctionType> GetFunction(const std::string& name) const {
    return Function<FunctionType>(GetExport(name));
  }
  Kernel GetKernel(const std::string& name) const { return Kernel(GetExport(name)); }
  const Export& GetExport(const std::string& name) const;

  // Compiles the variant, or finds it in the cache or among the module's functions. Throws
  // CompileError if that fails, or if it would get its own copy of a variable that it must share.
  const Instance& Instantiate(const Variant& variant,
                              const std::function<void()>& check_interrupt = {}) const;
  // Builds variants into the cache in parallel, and returns the error of each that fails.
  std::vector<std::optional<CompileError>> BuildVariants(const std::vector<Variant>& variants,
                                                         const BatchOptions& batch = {}) const;
  const std::vector<Template>& templates() const;

  // What an autotuner has chosen for this module's code, kept in the cache. `question` is any text
  // that says what was tuned, on what and for what. A cache that cannot be used keeps nothing.
  std::optional<std::string> FindChoice(const std::string& question) const;
  void KeepChoice(const std::string& question, const std::string& choice) const;

  // Writes a module file, with the variants and the choices that this process has made or used. It
  // compiles any lazy kernels first. `annotation` is any text that its reader should get.
  void Save(const std::string& file, const std::string& annotation = "") const;
  // Empty unless the module came from a file.
  std::string annotation() const;

  // A hash of the request and of the user's headers and libraries. It is the same in each process.
  std::string fingerprint() const;

  // Templates are not among these.
  std::vector<std::string> names() const;
  // The functions that the sources define and that are not exported, each with the reason.
  const std::map<std::string, std::string>& left_out() const;
  // Whether a function was left out because the source seems to want that: it is static, in a
  // namespace, a __device__ function, or not among the names that were asked for.
  bool is_helper(const std::string& name) const;
  const BuildInfo& info() const { return info_; }

 private:
  JitModule(BuildInfo info, const Library& library, std::shared_ptr<const ModuleRecipe> recipe)
      : info_(std::move(info)), library_(&library), recipe_(std::move(recipe)) {}

  BuildInfo info_;
  const Library* library_;
  std::shared_ptr<const ModuleRecipe> recipe_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_H_
