#include "src/jit/module_file/hardware.h"

#include <map>

#include "src/jit/request/flags/targets.h"
#include "src/runtime/gpu/hip.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// The built-in takes only a literal. A feature that is not listed here passes.
bool CpuLacks(const std::string& feature) {
#define HOTJIT_HAS(name)               \
  {                                    \
    name, __builtin_cpu_supports(name) \
  }
  static const auto& kHas = *new std::map<std::string, bool>{HOTJIT_HAS("sse3"),
                                                             HOTJIT_HAS("ssse3"),
                                                             HOTJIT_HAS("sse4.1"),
                                                             HOTJIT_HAS("sse4.2"),
                                                             HOTJIT_HAS("sse4a"),
                                                             HOTJIT_HAS("popcnt"),
                                                             HOTJIT_HAS("lzcnt"),
                                                             HOTJIT_HAS("bmi"),
                                                             HOTJIT_HAS("bmi2"),
                                                             HOTJIT_HAS("movbe"),
                                                             HOTJIT_HAS("adx"),
                                                             HOTJIT_HAS("aes"),
                                                             HOTJIT_HAS("pclmul"),
                                                             HOTJIT_HAS("sha"),
                                                             HOTJIT_HAS("gfni"),
                                                             HOTJIT_HAS("vaes"),
                                                             HOTJIT_HAS("vpclmulqdq"),
                                                             HOTJIT_HAS("f16c"),
                                                             HOTJIT_HAS("fma"),
                                                             HOTJIT_HAS("fma4"),
                                                             HOTJIT_HAS("xop"),
                                                             HOTJIT_HAS("avx"),
                                                             HOTJIT_HAS("avx2"),
                                                             HOTJIT_HAS("avxvnni"),
                                                             HOTJIT_HAS("avx512f"),
                                                             HOTJIT_HAS("avx512cd"),
                                                             HOTJIT_HAS("avx512bw"),
                                                             HOTJIT_HAS("avx512dq"),
                                                             HOTJIT_HAS("avx512vl"),
                                                             HOTJIT_HAS("avx512ifma"),
                                                             HOTJIT_HAS("avx512vbmi"),
                                                             HOTJIT_HAS("avx512vbmi2"),
                                                             HOTJIT_HAS("avx512vnni"),
                                                             HOTJIT_HAS("avx512bitalg"),
                                                             HOTJIT_HAS("avx512vpopcntdq"),
                                                             HOTJIT_HAS("avx512bf16"),
                                                             HOTJIT_HAS("avx512fp16"),
                                                             HOTJIT_HAS("avx512vp2intersect"),
                                                             HOTJIT_HAS("amx-tile"),
                                                             HOTJIT_HAS("amx-int8"),
                                                             HOTJIT_HAS("amx-bf16")};
#undef HOTJIT_HAS
  const auto known = kHas.find(feature);
  return known != kHas.end() && !known->second;
}

// Machine code runs on the later GPUs of its major version, and PTX on all later ones. The suffix
// "a" ties either to one version, and "f" to one major version.
bool RunsOnCudaGpu(const std::string& target, const std::string& gpu) {
  const int built = NumberOfCudaTarget(target);
  const int present = NumberOfCudaTarget(gpu);
  if (target.ends_with('a')) return built == present;
  const bool is_portable = target.starts_with("compute_") && !target.ends_with('f');
  return built <= present && (is_portable || built / 10 == present / 10);
}

bool RunsOn(const std::vector<std::string>& targets, const std::string& gpu) {
  if (targets.empty() || BackendOfTarget(targets[0]) != BackendOfTarget(gpu)) return false;
  if (BackendOfTarget(gpu) == Backend::kHip)
    return hip_runtime::HasCodeFor(Join(targets, " "), gpu);
  return std::ranges::any_of(targets, [&](auto& target) { return RunsOnCudaGpu(target, gpu); });
}

}  // namespace

std::optional<std::string> FindUnfitHardware(const Description& description,
                                             const std::vector<std::string>& package_directories) {
  std::vector<std::string> lacking;
  std::ranges::copy_if(description.cpu_features, std::back_inserter(lacking), CpuLacks);
  if (!lacking.empty()) return "it was built for " + Join(lacking, ", ") + ", which this CPU lacks";
  const std::vector<std::string>& targets = description.interface.targets;
  if (targets.empty()) return std::nullopt;
  std::vector<std::string> gpus = DetectTargets(BackendOfTarget(targets[0]), package_directories);
  if (gpus.empty()) gpus = DetectTargets(Backend::kNone, package_directories);
  if (gpus.empty() || std::ranges::any_of(gpus, [&](auto& gpu) { return RunsOn(targets, gpu); }))
    return std::nullopt;
  return "it was built for " + Join(targets, ", ") + ", and this machine's GPU is " +
         Join(gpus, ", ");
}

std::optional<std::string> FindUncoveredTarget(const Description& description, const Plan& plan) {
  const Request& request = plan.request;
  const std::vector<std::string>& targets = description.interface.targets;
  for (const std::string& wanted : request.targets) {
    if (std::ranges::count(targets, wanted) > 0) continue;
    const bool is_visible =
        plan.options.arch.empty() &&
        std::ranges::count(DetectTargets(request.backend, plan.options.package_directories),
                           wanted) > 0;
    if (!is_visible || !RunsOn(targets, wanted))
      return "its targets are " + Join(targets, " ") + ", which do not cover " + wanted;
  }
  return std::nullopt;
}

}  // namespace hotjit
