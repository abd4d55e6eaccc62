// Included before the host half of every CUDA source.
#ifndef HOTJIT_PRELUDE_CUDA_H_
#define HOTJIT_PRELUDE_CUDA_H_

// The toolkit's own versions of these take the place of Clang's, which lack some types.
#define __ldcg __hotjit_clangs_ldcg
#define __ldcs __hotjit_clangs_ldcs
#define __ldcv __hotjit_clangs_ldcv
#define __stwt __hotjit_clangs_stwt

// Clang's stand-in for what nvcc includes by itself. It must come first.
#include <__clang_cuda_runtime_wrapper.h>
#define HOTJIT_PAST_CLANG_WRAPPER

#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __stwt

#include <assert.h>
#include <device_nv_intrinsics.h>
#include <hotjit/prelude/cuda_host_math.h>
#include <math.h>

// Clang ignores __managed__ in CUDA. The section tells hotjit which variables to register as
// managed.
#undef __managed__
#define __managed__ __attribute__((device, section(".hotjit_managed")))

#endif  // HOTJIT_PRELUDE_CUDA_H_
