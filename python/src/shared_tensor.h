// Tensors that keep a Python object alive. All of this needs the GIL.
#ifndef HOTJIT_PYTHON_SHARED_TENSOR_H_
#define HOTJIT_PYTHON_SHARED_TENSOR_H_

#include "python/src/producer.h"

namespace hotjit::python {

// A Tensor that keeps `object`, and what was borrowed from it, alive.
Tensor Share(nb::handle object, const BorrowedTensor& borrowed);

// As Share, for an argument. It reuses a tensor that an earlier call has given back, so most calls
// allocate nothing. GiveBack ends the reference that Lend returned; `ndim` is the borrowed one.
HotjitTensorObject* Lend(nb::handle object, const BorrowedTensor& borrowed);
void GiveBack(HotjitTensorObject* tensor, int32_t ndim);

// For a lent tensor that the function has kept. It makes the tensor keep its present memory alive,
// even if the Python object is given other storage later.
void PinStorage(HotjitTensorObject& tensor);
// The object that was shared or lent, or a null handle.
nb::handle SourceOf(const Tensor& tensor);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_SHARED_TENSOR_H_
