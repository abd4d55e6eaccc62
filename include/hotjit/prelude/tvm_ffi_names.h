// TVM FFI's spellings, so that its short sources compile without that package.
#ifndef HOTJIT_PRELUDE_TVM_FFI_NAMES_H_
#define HOTJIT_PRELUDE_TVM_FFI_NAMES_H_

#include <hotjit/check.h>
#include <hotjit/tensor.h>

namespace tvm::ffi {
using Tensor = hotjit::Tensor;
using TensorView = hotjit::Tensor;
}  // namespace tvm::ffi

#define TVM_FFI_ICHECK HOTJIT_CHECK
#define TVM_FFI_ICHECK_EQ HOTJIT_CHECK_EQ
#define TVM_FFI_ICHECK_NE HOTJIT_CHECK_NE
#define TVM_FFI_ICHECK_LT HOTJIT_CHECK_LT
#define TVM_FFI_ICHECK_LE HOTJIT_CHECK_LE
#define TVM_FFI_ICHECK_GT HOTJIT_CHECK_GT
#define TVM_FFI_ICHECK_GE HOTJIT_CHECK_GE

#endif  // HOTJIT_PRELUDE_TVM_FFI_NAMES_H_
