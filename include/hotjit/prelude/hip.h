// Included before the host half of every HIP source.
#ifndef HOTJIT_PRELUDE_HIP_H_
#define HOTJIT_PRELUDE_HIP_H_

// What hipcc includes by itself. It must come first.
#include <__clang_hip_runtime_wrapper.h>

// This comment keeps clang-format from sorting the next header before that one.
#include <hip/hip_runtime.h>

// The <hip/hip_fp16.h> of ROCm 5 expects these from Clang, which no longer has them.
#if HIP_VERSION_MAJOR < 6
__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return 1 / x; }
__device__ inline __2f16 __llvm_amdgcn_rcp_2f16(__2f16 x) { return 1 / x; }
#endif

#endif  // HOTJIT_PRELUDE_HIP_H_
