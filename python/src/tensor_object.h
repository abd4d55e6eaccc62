// hotjit.Tensor: a result that no other library has taken. It speaks DLPack, and little else.
#ifndef HOTJIT_PYTHON_TENSOR_OBJECT_H_
#define HOTJIT_PYTHON_TENSOR_OBJECT_H_

#include <hotjit/tensor.h>

#include "python/src/errors.h"

namespace hotjit::python {

void DefineTensorType(nb::module_& module);

// `stream` has the work that fills the tensor.
nb::object WrapTensor(const Tensor& tensor, void* stream);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TENSOR_OBJECT_H_
