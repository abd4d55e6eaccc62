// The real header would include its sibling directly, and miss the one in this folder.
#include <curand_mtgp32_kernel.h>

// This must stay second.
#include_next <curand_kernel.h>
