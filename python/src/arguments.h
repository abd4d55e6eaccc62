#ifndef HOTJIT_PYTHON_ARGUMENTS_H_
#define HOTJIT_PYTHON_ARGUMENTS_H_

#include <hotjit/call.h>

#include <optional>
#include <vector>

#include "python/src/caller.h"
#include "python/src/torch.h"

namespace hotjit::python {

// Converts the Python arguments of one call, and keeps alive what the values point to.
class Arguments {
 public:
  Arguments(Call& call, PythonCaller& caller) : call_(call), caller_(caller) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  // Throws Error, naming the function and the parameter.
  void Convert(size_t index, nb::handle object, HotjitValue& slot);
  // Reads the tensors whose library had to be told the launch stream. Call it after Call::Enter.
  void Finish();
  const TorchArguments& torch() const { return torch_; }
  // The GPUs of the first tensor that became a T*, and of the first on another GPU than that one.
  const std::optional<DLDevice>& pointer_gpu() const { return pointer_gpu_; }
  const std::optional<DLDevice>& other_pointer_gpu() const { return other_pointer_gpu_; }
  // Call it after Call::Invoke. It keeps the memory of any tensor that the function has stored.
  void PinKeptTensors();

 private:
  struct Lent {
    HotjitTensorObject* tensor;
    int32_t ndim;  // as it was lent; a function can change the tensor's own through a DLTensor*
    const Lent* next;
  };

  // A tensor that Finish will read.
  struct Deferred {
    size_t index;
    const Type* type;
    const Producer* producer;
    nb::handle object;
    DLDevice device;
    HotjitValue* slot;
  };

  template <class Work>
  void Blaming(size_t index, Work work);
  void ConvertAs(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertString(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertSequence(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertOpaque(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertTensor(const Type& type, nb::handle object, HotjitValue& slot);
  void Store(const Type& type, nb::handle object, const BorrowedTensor& tensor, HotjitValue& slot);
  void SeeGpuPointer(DLDevice device);

  Call& call_;
  PythonCaller& caller_;
  size_t index_ = 0;
  std::vector<nb::object> kept_;
  std::vector<Deferred> deferred_;
  const Lent* lent_ = nullptr;
  TorchArguments torch_;
  std::optional<DLDevice> pointer_gpu_;
  std::optional<DLDevice> other_pointer_gpu_;
};

// Reads an int, a c_void_p or an object with __cuda_stream__. Throws Error for anything else.
void* ToStream(nb::handle object);
int64_t ToInteger(const Type& type, nb::handle object);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_ARGUMENTS_H_
