// Included before the sources of hotjit.tvm_ffi.
#ifndef HOTJIT_PRELUDE_TVM_FFI_H_
#define HOTJIT_PRELUDE_TVM_FFI_H_

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/dtype.h>
#include <tvm/ffi/error.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

// Its earlier name.
#define TVMFFIEnvGetCurrentStream TVMFFIEnvGetStream

#endif  // HOTJIT_PRELUDE_TVM_FFI_H_
