// Included before the host half of every HIP source.
#ifndef HOTJIT_PRELUDE_HIP_H_
#define HOTJIT_PRELUDE_HIP_H_

// What hipcc includes by itself. It must come first.
#include <__clang_hip_runtime_wrapper.h>

// The source defines these for the next header, but comes after it. See backends/hip/switches.h.
#pragma push_macro("HIP_ENABLE_WARP_SYNC_BUILTINS")
#pragma push_macro("HIP_DISABLE_WARP_SYNC_BUILTINS")
#pragma push_macro("HIP_ENABLE_EXTRA_WARP_SYNC_TYPES")
#if defined(HOTJIT_HIP_ENABLE_WARP_SYNC_BUILTINS) && !defined(HIP_ENABLE_WARP_SYNC_BUILTINS)
#define HIP_ENABLE_WARP_SYNC_BUILTINS 1
#endif
#if defined(HOTJIT_HIP_DISABLE_WARP_SYNC_BUILTINS) && !defined(HIP_DISABLE_WARP_SYNC_BUILTINS)
#define HIP_DISABLE_WARP_SYNC_BUILTINS 1
#endif
#if defined(HOTJIT_HIP_ENABLE_EXTRA_WARP_SYNC_TYPES) && !defined(HIP_ENABLE_EXTRA_WARP_SYNC_TYPES)
#define HIP_ENABLE_EXTRA_WARP_SYNC_TYPES 1
#endif
#include <hip/hip_runtime.h>
#pragma pop_macro("HIP_ENABLE_WARP_SYNC_BUILTINS")
#pragma pop_macro("HIP_DISABLE_WARP_SYNC_BUILTINS")
#pragma pop_macro("HIP_ENABLE_EXTRA_WARP_SYNC_TYPES")

// The <hip/hip_fp16.h> of ROCm 5 expects these from Clang, which no longer has them.
#if HIP_VERSION_MAJOR < 6
__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return 1 / x; }
__device__ inline __2f16 __llvm_amdgcn_rcp_2f16(__2f16 x) { return 1 / x; }
#endif

#endif  // HOTJIT_PRELUDE_HIP_H_
