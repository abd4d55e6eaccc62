#ifndef HOTJIT_JIT_COMPILER_GPU_DEVICE_HALF_H_
#define HOTJIT_JIT_COMPILER_GPU_DEVICE_HALF_H_

#include <future>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/gpu/registration.h"
#include "src/jit/compiler/translation_unit.h"

namespace hotjit::compiler {

// The device code of one parsed GPU source. NVRTC or hiprtc compiles it on other threads, one for
// each target. What that cannot build goes to Clang's device back end.
class DeviceHalf {
 public:
  static void CheckChoiceOfCompiler(Session& session);
  // In the background, while Clang parses.
  static void WarmUp(const Job& job);

  explicit DeviceHalf(TranslationUnit& unit)
      : unit_(unit), backend_(GpuBackend::Of(unit.session().job)), registration_(unit) {}

  void Start();
  // Waits, and returns an object that holds the device code, if there is any.
  std::optional<std::string> Finish();
  void Describe(const std::string& library, Description& description) const;

  const TranslationUnit& unit() const { return unit_; }
  // Null until Start has sliced it.
  const DeviceSource* source() const { return source_.get(); }

 private:
  void ResolveTargets();
  // Runs `work`. For an optional target, a failure becomes a warning.
  void Attempt(const std::string& target, bool is_optional, llvm::function_ref<void()> work);
  void CollectFromVendor();
  // Keeps what the vendor's compiler made, or reports its errors, or returns the reason to fall
  // back.
  std::optional<Problem> Accept(DeviceCode code, const DeviceTarget& target);
  void CompileWithClang(const DeviceTarget& target);
  void Keep(DeviceCode code, const DeviceTarget& target);
  // Throws BuildStopped if the request names the vendor's compiler.
  void FallBack(const Problem& obstacle);

  TranslationUnit& unit_;
  const GpuBackend& backend_;
  Registration registration_;
  std::vector<DeviceTarget> targets_;
  std::set<std::string> wanted_ptx_;  // further targets, which come with one of those
  std::shared_ptr<const DeviceSource> source_;
  std::vector<std::future<DeviceCode>> pending_;
  std::vector<DeviceCode> codes_;
  bool uses_clang_ = false;
  std::string fallback_reason_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_DEVICE_HALF_H_
