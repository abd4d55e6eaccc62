// Clang's CUDA wrapper includes this header to get around its declarations of blockDim and
// threadIdx. That would put all of cuRAND into every module, and NVIDIA's small wheels lack it, so
// the same is done here, and only when a source asks for it.
#ifdef HOTJIT_PAST_CLANG_WRAPPER
#define dim3 __cuda_builtin_blockDim_t
#define uint3 __cuda_builtin_threadIdx_t
#include_next <curand_mtgp32_kernel.h>
#undef dim3
#undef uint3
#endif
