#include "src/jit/compiler/backends/hip/backend.h"

namespace hotjit::compiler {

std::vector<std::string> WavefrontMacros(const Request& request, const std::string& target) {
  const bool is_narrow =
      target.starts_with("gfx1") && !llvm::is_contained(request.device_flags, "-mwavefrontsize64");
  const std::string size = is_narrow ? "32" : "64";
  return {"-D__AMDGCN_WAVEFRONT_SIZE=" + size, "-D__AMDGCN_WAVEFRONT_SIZE__=" + size};
}

const GpuBackend& HipBackend() {
  static const VendorNames kNames = {
      .runtime = "hip",
      .device_type = kDLROCM,
      .stream_record = "ihipStream_t",
      .number_types = {{"__half", {kDLFloat, 16, 1}},
                       {"hip_bfloat16", {kDLBfloat, 16, 1}},
                       {"__hip_bfloat16", {kDLBfloat, 16, 1}},
                       {"__hip_fp8_e4m3", {kDLFloat8_e4m3fn, 8, 1}},
                       {"__hip_fp8_e5m2", {kDLFloat8_e5m2, 8, 1}},
                       {"__hip_fp8_e4m3_fnuz", {kDLFloat8_e4m3fnuz, 8, 1}},
                       {"__hip_fp8_e5m2_fnuz", {kDLFloat8_e5m2fnuz, 8, 1}}},
      .packed_types = {{"__half2", {kDLFloat, 16, 2}}, {"__hip_bfloat162", {kDLBfloat, 16, 2}}},
      .vector_template = "HIP_vector_type",
      .driver_prefix = "",
      .driver_queries = {},
      .function_lookups = {"hipGetProcAddress"},
      .function_prefixes = {"hip", "roc", "miopen", "nccl"},
      .target_check = "HotjitCheckHipTargets",
      .number_in_launch_check = 1,
      .runtime_libraries = {"amdhip64"},
      .driver_library = "",
      .driver_soname = "",
      .soname_prefixes = {"libhip", "libroc", "libamd", "librccl", "libMIOpen"},
      .wheel_folders = {"-packages/_rocm_sdk"},
      .header_prefix = "hip/",
      .missing_header_hint = "HIP's headers need backend=\"hip\" or an AMD target",
      .option_macro_prefix = "HIP",
      .compiler_macros = {"__AMD", "__amd", "__gfx", "__HIP_ARCH", "__HIP_DEVICE", "__HIPCC_RTC"},
      .predefined_macros = {"__AMDGCN_"},
      .target_list_macro = "",
      .fallback_signs = {"thrust::", "hipcub::Device"},
  };
  static const GpuBackend kBackend{kNames, HipLanguage(), Hiprtc(), ClangForHip(), HipContainer()};
  return kBackend;
}

}  // namespace hotjit::compiler
