#ifndef HOTJIT_PYTHON_ARGUMENTS_H_
#define HOTJIT_PYTHON_ARGUMENTS_H_

#include <hotjit/call.h>

#include <optional>
#include <vector>

#include "python/src/caller.h"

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
  // Reads the tensors whose library had to be told the launch stream. It follows Call::Enter.
  void Finish();
  // Follows Call::Invoke, also one that threw. It tells torch which of its tensors were written.
  void BumpVersions() const;
  // Whether one of the tensors is torch's and requires a gradient.
  bool RequiresGrad() const;
  // The GPUs of the first tensor that became a T*, and of the first on another GPU than that one.
  const std::optional<DLDevice>& pointer_gpu() const { return pointer_gpu_; }
  const std::optional<DLDevice>& other_pointer_gpu() const { return other_pointer_gpu_; }
  // Follows Call::Invoke, for the tensors that the function has kept.
  void PinKeptTensors();

 private:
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
  template <class Visit>
  void ForEachLent(Visit visit);
  void ConvertAs(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertString(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertSequence(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertOpaque(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertTensor(const Type& type, nb::handle object, HotjitValue& slot);
  void Store(const Type& type, nb::handle object, const BorrowedTensor& tensor, HotjitValue& slot);
  void SeeGpuPointer(DLDevice device);
  void NoteTorchTensor(const Type& type, nb::handle object, const HotjitValue& slot);

  Call& call_;
  PythonCaller& caller_;
  size_t index_ = 0;
  std::vector<nb::object> kept_;
  std::vector<Deferred> deferred_;
  HotjitValue* lent_ = nullptr;  // a list of (tensor and its ndim, next) pairs
  // A list of (object, next) pairs. Beside the object is whether it counts as written in any case,
  // and beside `next` the lent tensor that can tell later, or 0.
  HotjitValue* torch_tensors_ = nullptr;
  std::optional<DLDevice> pointer_gpu_;
  std::optional<DLDevice> other_pointer_gpu_;
};

// Reads an int, a c_void_p or an object with __cuda_stream__. Throws Error for anything else.
void* ToStream(nb::handle object);
int64_t ToInteger(const Type& type, nb::handle object);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_ARGUMENTS_H_
