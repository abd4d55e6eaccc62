// torch's tensors, through its shim and without Python.
#ifndef HOTJIT_PYTHON_OPERATORS_TORCH_TENSORS_H_
#define HOTJIT_PYTHON_OPERATORS_TORCH_TENSORS_H_

#include "python/src/operators/torch_shim.h"

namespace hotjit::python {

// Takes over `handle`, even if it throws Error, as it does for a tensor that DLPack cannot
// describe.
Tensor AdoptTorchTensor(Word handle);
// The handle that `tensor` owns, or 0 if it is not torch's.
Word HandleOf(const Tensor& tensor);
// A contiguous copy of any tensor, that is torch's.
Tensor CopyIntoTorch(const Tensor& tensor);

// Gives a call torch's allocator and its current stream.
class TorchCaller final : public Caller {
 public:
  std::optional<DLDevice> AmbientGpu() override { return std::nullopt; }
  void* CurrentStream(DLDevice device) override;
  Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device) override;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TORCH_TENSORS_H_
