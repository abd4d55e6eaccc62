// Reads the tensors of any library, without copying their data or waiting for a GPU.
#ifndef HOTJIT_PYTHON_PRODUCER_H_
#define HOTJIT_PYTHON_PRODUCER_H_

#include <hotjit/tensor.h>

#include <array>
#include <optional>

#include "python/src/errors.h"
#include "python/src/growing_list.h"
#include "python/src/libraries.h"
#include "python/src/torch.h"

namespace hotjit::python {

// A tensor's description, valid while its Python object is.
struct BorrowedTensor {
  static constexpr size_t kMaxNumpyDimensions = 64;

  DLTensor view;
  uint64_t flags = 0;
  Tensor owner;  // defined if the producer handed out something that must be released
  std::array<int64_t, kMaxNumpyDimensions> strides;

  bool is_read_only() const {
    return (flags & (DLPACK_FLAG_BITMASK_READ_ONLY | DLPACK_FLAG_BITMASK_IS_COPIED)) != 0;
  }
};

// How to deal with the tensors of one Python type. hotjit/_libraries.py has the slow parts.
class Producer {
 public:
  // Null if `object` is no tensor.
  static const Producer* Of(nb::handle object);

  // Whether the library has a current stream. One that has not is told the launch stream instead.
  bool has_stream() const { return api_ != nullptr || has_python_stream_; }
  bool is_numpy() const { return is_numpy_; }
  // Nothing, unless the library is torch.
  const std::optional<TorchType>& torch() const { return torch_; }
  void* CurrentStream(DLDevice device) const;

  // The device of a tensor that cannot be read until the launch stream is known; else nothing.
  std::optional<DLDevice> DeviceIfStreamIsNeeded(nb::handle object) const;
  // `stream` is spelled as `__dlpack__` wants it.
  void Borrow(nb::handle object, BorrowedTensor& tensor, nb::handle stream = nb::none()) const;

  // Returns an undefined tensor if the library cannot allocate such a one. If `stream` is given, it
  // is made the library's current stream during the allocation.
  Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device,
                  std::optional<void*> stream) const;
  // Turns a result into the type of `example`, or into a hotjit.Tensor if that library cannot hold
  // it. `stream` has the work that fills the tensor.
  nb::object Adopt(const Tensor& tensor, void* stream, nb::handle example) const;

 private:
  explicit Producer(nb::handle example);
  // This is kept out of an ordinary call's code.
  [[gnu::noinline]] static const Producer& AddTo(GrowingList<Producer>& list, nb::handle example);
  void BorrowThroughApi(nb::handle object, BorrowedTensor& tensor) const;

  nb::object type_;
  nb::object library_;
  const DLPackExchangeAPI* api_ = nullptr;
  std::optional<TorchType> torch_;
  bool is_numpy_ = false;
  bool is_numpy_scalar_ = false;
  bool is_capsule_ = false;
  bool has_python_stream_ = false;
  bool type_has_protocol_ = false;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_PRODUCER_H_
