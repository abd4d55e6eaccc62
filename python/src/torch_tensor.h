// What every call must do with a torch tensor. As methods, these cost more than the rest of a call.
#ifndef HOTJIT_PYTHON_TORCH_TENSOR_H_
#define HOTJIT_PYTHON_TORCH_TENSOR_H_

#include "python/src/errors.h"

namespace hotjit::python {

// `tensor.is_neg()`
bool HasPendingNegation(nb::handle tensor);
// `tensor.requires_grad`
bool RequiresGradient(nb::handle tensor);
// Tells autograd that the tensor was written, as torch's own in-place operations do.
void BumpVersion(nb::handle tensor);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TORCH_TENSOR_H_
