// All that the extension knows of torch. The slower parts are in hotjit/_libraries.py.
#ifndef HOTJIT_PYTHON_TORCH_H_
#define HOTJIT_PYTHON_TORCH_H_

#include <hotjit/call.h>

#include <cstdint>
#include <optional>

#include "python/src/errors.h"

namespace hotjit::python {

// What every call must do with the tensors of one Python type: torch.Tensor or a subclass. Through
// Python, these steps cost more than the rest of a call. So they call torch's C++ functions, and
// fall back on Python for a build of torch that lacks them.
class TorchType {
 public:
  // `example` is a tensor of the type, and `version` is the module torch.version.
  TorchType(nb::handle example, nb::object version);

  bool IsRocm() const;
  // Corrects the description that torch has given of `tensor`. Throws Error if the data behind it
  // is not what the tensor stands for.
  void CheckAndCorrect(nb::handle tensor, DLTensor& view) const;
  // These give nothing if only Python can tell. The first is torch's own number for the dtype.
  std::optional<int64_t> DTypeNumberOf(nb::handle tensor) const;
  std::optional<int64_t> RankOf(nb::handle tensor) const;
  bool RequiresGradient(nb::handle tensor) const;
  // Tells autograd that the tensor was written, as torch's own in-place operations do.
  void BumpVersion(nb::handle tensor) const;

 private:
  // An at::Tensor is one pointer, to a c10::TensorImpl. The Python object holds one.
  using AtTensor = void*;

  const AtTensor* AtTensorOf(nb::handle tensor) const;

  nb::object version_;
  nb::object hip_name_ = Interned("hip");
  nb::object is_conj_name_ = Interned("is_conj");
  size_t word_ = 0;  // which word after the object's header is the at::Tensor
  // Each is null if it was not found.
  bool (*is_neg_)(const AtTensor* tensor) = nullptr;
  bool (*is_inference_)(const AtTensor* tensor) = nullptr;
  void (*bump_version_)(const AtTensor* tensor) = nullptr;
  bool (*requires_grad_)(void* tensor_impl) = nullptr;
  int32_t (*get_dtype_)(const AtTensor* tensor, int32_t* dtype) = nullptr;
  int32_t (*get_rank_)(const AtTensor* tensor, int64_t* rank) = nullptr;
};

// The torch tensors among the arguments of one call.
class TorchArguments {
 public:
  // `value` is what `tensor` became for a parameter of `type`.
  void Add(Call& call, const TorchType& torch, nb::handle tensor, const Type& type,
           const HotjitValue& value);

  // Tells autograd which of them were written. Call it after Call::Invoke, even if that threw.
  void BumpVersions() const;
  bool AnyRequiresGradient() const;

 private:
  struct Argument {
    const TorchType* torch;
    nb::handle tensor;
    const uint16_t* was_written;  // read after the call; null if the function cannot write
    const Argument* next;
  };

  const Argument* first_ = nullptr;
};

// A torch tensor can be given other storage, as by `module.half()`. The result keeps the present
// storage alive. It is null for a tensor of any other library.
nb::object TorchStorageOf(nb::handle tensor);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_TORCH_H_
