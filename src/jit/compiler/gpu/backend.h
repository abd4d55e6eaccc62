#ifndef HOTJIT_JIT_COMPILER_GPU_BACKEND_H_
#define HOTJIT_JIT_COMPILER_GPU_BACKEND_H_

#include <clang/Lex/Preprocessor.h>
#include <dlpack/dlpack.h>

#include <string>
#include <vector>

#include "src/jit/compiler/gpu/device_code.h"
#include "src/jit/compiler/gpu/device_source.h"
#include "src/jit/compiler/origins.h"

namespace hotjit::compiler {

// What becomes of a toolkit's header in the device half.
enum class HeaderUse : uint8_t {
  kWithheld,  // it is for the host
  kBuiltIn,   // the device compiler has its content without an include
  kIncluded,
  kOnDemand,  // it is worth reading only if something of its is used
};

// All that differs between CUDA and HIP. Any thread may use one. A toolkit's library that cannot be
// loaded throws std::runtime_error.
class GpuBackend {
 public:
  struct Names {
    const char* runtime;   // what its functions start with, and the name of its prelude
    const char* compiler;  // as `device_compiler` spells it
    const char* compiler_title;
    const char* stream_record;
    const char* bundle_section;  // the vendor's tools look for device code there
    unsigned bundle_alignment;
    DLDeviceType device_type;
  };

  // The request must have a back end.
  static const GpuBackend& Of(const Job& job);

  virtual ~GpuBackend() = default;
  virtual Names names() const = 0;

  // Clang's flags for both passes over a GPU source, and those that make a pass the host's.
  virtual std::vector<std::string> LanguageFlags(const Job& job) const = 0;
  virtual std::vector<std::string> HostPassFlags() const = 0;
  // What the vendor's compiler defines for a source in `language`.
  virtual std::vector<std::string> Macros(const Job& job, Language language) const = 0;
  virtual void PoseAsVendorCompiler(clang::Preprocessor& /*preprocessor*/,
                                    const Origins& /*origins*/) const {}

  virtual HeaderUse UseOf(const Header& header) const = 0;
  // Whether a name that a built-in header declares on the host is really built in.
  virtual bool HasBuiltIn(const GpuToolkit& toolkit, llvm::StringRef name) const = 0;
  // Whether the macros of built-in headers are too.
  virtual bool HasBuiltInMacros() const = 0;
  // The header to include for something that `header` declares; empty if there is none.
  virtual std::string PublicHeaderFor(const Header& /*header*/) const { return ""; }
  // Returns the text that a slice starts with, and adds the headers that it needs.
  virtual std::string BeginSlice(const TranslationUnit& unit, bool includes_toolkit,
                                 std::vector<NamedText>& headers) const = 0;

  // Replaces names that stand for several of the toolkit's targets.
  virtual void ExpandTargetGroups(Job& /*job*/) const {}
  // The target to compile for, so that the code runs on `wanted`. Throws BuildStopped if none does.
  virtual DeviceTarget ResolveTarget(const Job& job, const std::string& wanted,
                                     Report& report) const = 0;
  virtual void WarmUp(const GpuToolkit& toolkit, const std::string& target) const = 0;
  virtual DeviceCode Compile(const GpuToolkit& toolkit, const DeviceSource& source,
                             const DeviceTarget& target, std::vector<std::string> flags) const = 0;
  // The errors of a failed compilation, at the user's own lines.
  virtual std::vector<Problem> ReadErrors(const DeviceCode& code,
                                          const DeviceSource& source) const = 0;
  // Likewise, for the warnings that Request::has_fatal_warnings makes errors.
  virtual std::vector<Problem> ReadWarnings(const DeviceCode& /*code*/,
                                            const DeviceSource& /*source*/) const {
    return {};
  }
  // Compiles the whole source again, for the device. Clang reads host headers, so it builds what
  // the vendor's compiler cannot, but it is slower. Throws BuildStopped after an error.
  virtual DeviceCode CompileWithClang(const TranslationUnit& unit,
                                      const std::vector<const clang::ValueDecl*>& entities,
                                      const DeviceTarget& target) const = 0;

  // The container that the runtime registers.
  virtual std::string Bundle(const std::vector<DeviceCode>& codes) const = 0;
};

const GpuBackend& CudaBackend();
const GpuBackend& HipBackend();

inline const GpuBackend& GpuBackend::Of(const Job& job) {
  return job.request.backend == Backend::kHip ? HipBackend() : CudaBackend();
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_BACKEND_H_
