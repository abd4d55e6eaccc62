#ifndef HOTJIT_PYTHON_OPERATORS_TORCH_OPERATOR_H_
#define HOTJIT_PYTHON_OPERATORS_TORCH_OPERATOR_H_

#include "python/src/errors.h"

namespace hotjit::python {

// Defines TorchKernels, which registers an operator's kernels through torch's shim.
void DefineTorchOperator(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TORCH_OPERATOR_H_
