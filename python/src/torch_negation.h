#ifndef HOTJIT_PYTHON_TORCH_NEGATION_H_
#define HOTJIT_PYTHON_TORCH_NEGATION_H_

#include "python/src/errors.h"

namespace hotjit::python {

// `tensor.is_neg()`, for a torch tensor. As a method it costs more than all the rest of a call.
bool HasPendingNegation(nb::handle tensor);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TORCH_NEGATION_H_
