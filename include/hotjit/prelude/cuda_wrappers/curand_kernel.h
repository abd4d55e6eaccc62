// cuRAND's own curand_kernel.h includes the curand_mtgp32_kernel.h beside it, and would skip the
// wrapper of that name in this folder. So the wrapper is included first.
#include <curand_mtgp32_kernel.h>

// This must stay second.
#include_next <curand_kernel.h>
