#ifndef HOTJIT_PYTHON_OPERATORS_XLA_MEMORY_H_
#define HOTJIT_PYTHON_OPERATORS_XLA_MEMORY_H_

#include <hotjit/trials.h>
#include <xla/ffi/api/c_api.h>

#include "python/src/operators/operand.h"

namespace hotjit::python {

// XLA's device, stream and buffers, for one call. The buffers are ours only until it returns.
class XlaMemory final : public Caller {
 public:
  XlaMemory(const XLA_FFI_CallFrame& frame, DLDeviceType type);
  XlaMemory(const XlaMemory&) = delete;
  XlaMemory& operator=(const XlaMemory&) = delete;
  ~XlaMemory() override;

  // `buffer` is one of the frame's arguments or results.
  Tensor Borrow(const void* buffer);
  // An undefined one stands for None.
  void ExpectResult(const Tensor& buffer) { results_.push_back({buffer}); }
  std::vector<Tensor> DeclaredResults() const;
  // A contiguous copy, for the time of the call.
  Tensor Stage(const Tensor& tensor);
  void Copy(const Tensor& target, const Tensor& source) const;
  // Copies each result that is not already in its buffer.
  void Deliver(std::vector<Tensor> results);
  // Moves the tensors that the module has kept to memory of their own. Nothing else may still hold
  // one of the call's tensors.
  void RescueKeptTensors();

  // After this, the module allocates memory of its own, which it may keep.
  void LendNothing() { lends_ = false; }

  std::optional<DLDevice> AmbientGpu() override;
  void* CurrentStream(DLDevice /*device*/) override { return stream_; }
  // Gives a result's own buffer, if one of that shape is free.
  Tensor Allocate(Shape shape, DLDataType dtype, DLDevice device) override;

 private:
  struct Result {
    Tensor buffer;
    const HotjitTensorObject* user = nullptr;  // one of `lent_`
  };

  void Check(XLA_FFI_Error* error) const;
  Tensor AllocateScratch(Shape shape, DLDataType dtype);

  const XLA_FFI_CallFrame& frame_;
  DLDevice device_;
  void* stream_ = nullptr;
  bool lends_ = true;
  std::optional<StreamGuard> guard_;
  std::vector<Result> results_;
  std::vector<Tensor> lent_;
  std::vector<std::pair<void*, size_t>> scratch_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_XLA_MEMORY_H_
