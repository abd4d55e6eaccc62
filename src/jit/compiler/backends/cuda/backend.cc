#include "src/jit/compiler/backends/cuda/backend.h"

namespace hotjit::compiler {

std::string VirtualArchFor(const Request& request, const std::string& target) {
  const auto named = request.virtual_archs.find(target);
  return named == request.virtual_archs.end() ? VirtualArchOf(target) : named->second;
}

const GpuBackend& CudaBackend() {
  static const VendorNames kNames = {
      .runtime = "cuda",
      .device_type = kDLCUDA,
      .stream_record = "CUstream_st",
      .number_types = {{"__half", {kDLFloat, 16, 1}},
                       {"__nv_bfloat16", {kDLBfloat, 16, 1}},
                       {"__nv_fp8_e4m3", {kDLFloat8_e4m3fn, 8, 1}},
                       {"__nv_fp8_e5m2", {kDLFloat8_e5m2, 8, 1}},
                       {"__nv_fp8_e8m0", {kDLFloat8_e8m0fnu, 8, 1}}},
      .packed_types = {{"__nv_fp8x2_e4m3", {kDLFloat8_e4m3fn, 8, 2}},
                       {"__nv_fp8x4_e4m3", {kDLFloat8_e4m3fn, 8, 4}},
                       {"__nv_fp8x2_e5m2", {kDLFloat8_e5m2, 8, 2}},
                       {"__nv_fp8x4_e5m2", {kDLFloat8_e5m2, 8, 4}}},
      .vector_template = "",
      .driver_prefix = "cu",
      .driver_queries = {"cuTensorMap", "cuGetError", "cuDeviceGet", "cuDriverGetVersion", "cuInit",
                         "cuCtxGet", "cuFuncGetAttribute", "cuFuncSetAttribute", "cuOccupancy",
                         "cuPointerGetAttribute", "cuGetProcAddress"},
      .function_lookups = {"cudaGetDriverEntryPoint", "cuGetProcAddress"},
      .function_prefixes = {"cu", "nccl"},
      .target_check = nullptr,
      .number_in_launch_check = 0,
      .runtime_libraries = {"cudart", "cudart_static", "cudadevrt"},
      .driver_library = "cuda",
      .driver_soname = "libcuda.so.1",
      .soname_prefixes = {"libcu", "libnv", "libnpp"},
      .wheel_folders = {"-packages/nvidia/"},
      .header_prefix = "cuda",
      .missing_header_hint =
          "C++ sources see CUDA's headers when backend=\"cuda\" or cuda_sources is given",
      .option_macro_prefix = "CUDA",
      .compiler_macros = {"__CUDA", "__NV", "__PTX"},
      .predefined_macros = {"__CUDA_ARCH_LIST__", "__CUDACC_VER_", "__CUDA_API_VER_",
                            "__NVCC_DIAG_PRAGMA_SUPPORT__", "__CUDACC_DEVICE_ATOMIC_BUILTINS__"},
      .target_list_macro = "__CUDA_ARCH_LIST__",
      .fallback_signs = {"thrust::", "cub::Device"},
      .macros_unseen_by_root = {"__CUDACC_EXTENDED_LAMBDA__", "__CUDACC_RELAXED_CONSTEXPR__"},
      .per_thread_suffix = "_ptsz",
      .per_thread_stream = 2,
  };
  static const GpuBackend kBackend{
      kNames,        CudaLanguage(),       Nvrtc(), ClangForCuda(), CudaContainer(),
      &CudaLinker(), &LateLoadingForCuda()};
  return kBackend;
}

}  // namespace hotjit::compiler
