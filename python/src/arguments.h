#ifndef HOTJIT_PYTHON_ARGUMENTS_H_
#define HOTJIT_PYTHON_ARGUMENTS_H_

#include <hotjit/call.h>
#include <hotjit/error.h>

#include <optional>
#include <string>
#include <vector>

#include "python/src/caller.h"
#include "python/src/torch.h"

namespace hotjit::python {

struct PythonCallback;

// What a call could change, for a caller that means to undo it.
struct Effects {
  // Each has its parameter's index, and is a view that keeps nothing alive.
  std::vector<std::pair<size_t, Tensor>> written;
  bool has_gpu_tensor = false;
  std::string obstacle;  // names an argument whose change could not be undone
};

// Converts the Python arguments of one call, and keeps alive what the values point to.
class Arguments {
 public:
  Arguments(Call& call, PythonCaller& caller, Effects* effects = nullptr)
      : call_(call), caller_(caller), effects_(effects) {}
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  // Throws Error, naming the function and the parameter.
  void Convert(size_t index, nb::handle object, HotjitValue& slot);
  // For what the callable at `index` has returned.
  void ConvertResultOf(size_t index, const Type& type, nb::handle object, HotjitValue& slot);
  // Reads the tensors whose library had to be told the launch stream. Call it after Call::Enter.
  void Finish() {
    if (!deferred_.empty() || pointer_fields_ != nullptr) FinishTensorsAndFields();
  }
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
    std::string place = {};  // within the argument, as in "field 'x': "
  };

  // A struct's pointer, which is known only once the deferred tensors have been read.
  struct PointerField {
    const HotjitValue* value;
    char* bytes;
    const PointerField* next;
  };

  struct LentCallback {
    PythonCallback* callback;
    const LentCallback* next;
  };

  template <class Work>
  void Blaming(size_t index, Work work);
  void ConvertString(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertSequence(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertOpaque(const Type& type, nb::handle object, HotjitValue& slot);
  void ConvertTensor(const Type& type, nb::handle object, HotjitValue& slot);
  void Store(const Type& type, nb::handle object, const BorrowedTensor& tensor, HotjitValue& slot);
  // These two are kept out of an ordinary call's code.
  [[gnu::noinline]] void FinishTensorsAndFields();
  [[gnu::noinline]] void ConvertAs(const Type& type, nb::handle object, HotjitValue& slot);
  void SeeGpuPointer(DLDevice device);
  void ConvertPointer(const Type& type, nb::handle object, HotjitValue& slot);
  // Returns false if `object` is no C++ object.
  bool ConvertObject(const Type& type, nb::handle object, HotjitValue& slot);
  void NoteObstacle(const char* what);

  // These are in struct_arguments.cc. `bytes` is where the value, or for a field its struct,
  // starts.
  void ConvertBytes(const Type& type, nb::handle object, HotjitValue& slot);
  void Fill(const Type& type, nb::handle object, char* bytes);
  void CopyBuffer(const Type& type, nb::handle object, char* bytes);
  void FillArray(const Type& type, nb::handle object, char* bytes);
  void FillStruct(const Type& type, nb::handle object, char* bytes);
  void FillField(const Type& type, const Field& field, nb::handle object, char* bytes);

  // Puts what `describe()` gives in front of any error of `work`, now or in Finish.
  template <class Describe, class Work>
  void Within(Describe describe, Work work) {
    const size_t earlier = deferred_.size();
    try {
      work();
    } catch (const Error& error) {
      throw Error(error.kind(), describe() + error.what());
    }
    for (size_t i = earlier; i < deferred_.size(); ++i) deferred_[i].place.insert(0, describe());
  }

  Call& call_;
  PythonCaller& caller_;
  Effects* effects_;
  size_t index_ = 0;
  std::vector<nb::object> kept_;
  std::vector<Deferred> deferred_;
  const Lent* lent_ = nullptr;
  const PointerField* pointer_fields_ = nullptr;
  const LentCallback* callbacks_ = nullptr;
  TorchArguments torch_;
  std::optional<DLDevice> pointer_gpu_;
  std::optional<DLDevice> other_pointer_gpu_;
};

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_ARGUMENTS_H_
