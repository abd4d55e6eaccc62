#ifndef HOTJIT_PYTHON_NUMPY_ARRAY_H_
#define HOTJIT_PYTHON_NUMPY_ARRAY_H_

#include "python/src/producer.h"

namespace hotjit::python {

// Reads an ndarray's fields directly, which is many times quicker than its __dlpack__, and works
// for read-only arrays and bfloat16 in every version of NumPy.
void BorrowNumpyArray(nb::handle array, BorrowedTensor& tensor);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_NUMPY_ARRAY_H_
