// cuRAND's header of this name declares blockDim and threadIdx with types that clash with Clang's.
// Clang's CUDA wrapper works around that by always including it with the types renamed. That would
// put all of cuRAND into every module, and NVIDIA's small wheels lack it. So this file is empty for
// Clang's wrapper, and does the same renaming when a source includes it.
#ifdef HOTJIT_PAST_CLANG_WRAPPER
#define dim3 __cuda_builtin_blockDim_t
#define uint3 __cuda_builtin_threadIdx_t
#include_next <curand_mtgp32_kernel.h>
#undef dim3
#undef uint3
#endif
