// Included before every C and C++ source. It is precompiled, so what it holds is nearly free.
#ifndef HOTJIT_PRELUDE_HOST_H_
#define HOTJIT_PRELUDE_HOST_H_

// libtvm_ffi exports these two names too. If it is loaded, the dynamic linker could bind a module's
// calls to it and bypass hotjit's stream table, so they are renamed to symbols only hotjit has.
#pragma redefine_extname TVMFFIEnvSetStream HotjitSetStream
#pragma redefine_extname TVMFFIEnvGetStream TVMFFIEnvGetCurrentStream

#include <hotjit/abi.h>
#include <hotjit/c_env_api.h>

#ifdef __cplusplus
#include <hotjit/check.h>
#include <hotjit/dispatch.h>
#include <hotjit/error.h>
#include <hotjit/prelude/tvm_ffi_names.h>
#include <hotjit/tensor.h>
#include <hotjit/values.h>

#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#endif

#endif  // HOTJIT_PRELUDE_HOST_H_
