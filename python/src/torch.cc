#include "python/src/torch.h"

#include <dlfcn.h>
#include <hotjit/arguments.h>
#include <hotjit/error.h>

#include <algorithm>
#include <utility>

#include "python/src/libraries.h"

namespace hotjit::python {
namespace {

template <class Function>
void Find(void* library, const char* symbol, Function*& function) {
  function = reinterpret_cast<Function*>(dlsym(library, symbol));
}

// torch negates and conjugates lazily, by setting a bit on the tensor. DLPack has no such bits, so
// the function would see the wrong values.
[[noreturn]] void RefusePendingBit(const char* what, const char* remedy) {
  throw Error(Error::Kind::kValue,
              std::string("expected a materialised tensor, got one with a pending ") + what +
                  "; call " + remedy + "() first");
}

// A hotjit::Tensor records whether it was written. A pointer counts as written unless it is const.
const uint16_t* WrittenFlagFor(const Type& type, const HotjitValue& value) {
  static constexpr uint16_t kAlways = 1;
  if (type.kind == Type::Kind::kTensor)
    return &static_cast<const HotjitTensorObject*>(value.pointer)->was_written;
  return MayWriteTensor(type) ? &kAlways : nullptr;
}

}  // namespace

TorchType::TorchType(nb::handle example, nb::object version) : version_(std::move(version)) {
  constexpr size_t kWordsToSearch = 4;
  void* library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
  // The object's layout differs between releases. `_cdata` is the pointer to look for in it.
  const nb::object address = nb::getattr(example, "_cdata", nb::none());
  if (library == nullptr || !PyLong_CheckExact(address.ptr())) return;
  const size_t words = (Py_TYPE(example.ptr())->tp_basicsize - sizeof(PyObject)) / sizeof(void*);
  for (; word_ < std::min(words, kWordsToSearch); ++word_) {
    if (reinterpret_cast<uintptr_t>(*AtTensorOf(example)) != nb::cast<uintptr_t>(address)) continue;
    Find(library, "_ZN2at6native6is_negERKNS_6TensorE", is_neg_);
    Find(library, "_ZN2at6native12is_inferenceERKNS_6TensorE", is_inference_);
    Find(library, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE", bump_version_);
    Find(library, "_ZNK3c1010TensorImpl13requires_gradEv", requires_grad_);
    Find(library, "aoti_torch_get_dtype", get_dtype_);
    Find(library, "aoti_torch_get_dim", get_rank_);
    return;
  }
}

const TorchType::AtTensor* TorchType::AtTensorOf(nb::handle tensor) const {
  return reinterpret_cast<const AtTensor*>(tensor.ptr() + 1) + word_;
}

bool TorchType::IsRocm() const { return !nb::getattr(version_, hip_name_, nb::none()).is_none(); }

void TorchType::CheckAndCorrect(nb::handle tensor, DLTensor& view) const {
  if (view.dtype.code == kDLComplex && tensor.attr(is_conj_name_)().is(Py_True))
    RefusePendingBit("conjugate", "resolve_conj");
  if (is_neg_ != nullptr ? is_neg_(AtTensorOf(tensor)) : tensor.attr("is_neg")().is(Py_True))
    RefusePendingBit("negation", "resolve_neg");
  if (view.device.device_type == kDLCUDA && IsRocm()) view.device.device_type = kDLROCM;
}

std::optional<int64_t> TorchType::DTypeNumberOf(nb::handle tensor) const {
  int32_t dtype = 0;
  if (get_dtype_ == nullptr || get_dtype_(AtTensorOf(tensor), &dtype) != 0) return std::nullopt;
  return dtype;
}

std::optional<int64_t> TorchType::RankOf(nb::handle tensor) const {
  int64_t rank = 0;
  if (get_rank_ == nullptr || get_rank_(AtTensorOf(tensor), &rank) != 0) return std::nullopt;
  return rank;
}

bool TorchType::RequiresGradient(nb::handle tensor) const {
  if (requires_grad_ != nullptr) return requires_grad_(*AtTensorOf(tensor));
  return nb::getattr(tensor, "requires_grad", nb::none()).is(Py_True);
}

void TorchType::BumpVersion(nb::handle tensor) const {
  if (is_inference_ == nullptr || bump_version_ == nullptr) {
    Libraries().attr("bump_version")(tensor);
  } else if (!is_inference_(AtTensorOf(tensor))) {  // an inference tensor has no version
    bump_version_(AtTensorOf(tensor));
  }
}

void TorchArguments::Add(Call& call, const TorchType& torch, nb::handle tensor, const Type& type,
                         const HotjitValue& value) {
  first_ = call.New(Argument{&torch, tensor, WrittenFlagFor(type, value), first_});
}

void TorchArguments::BumpVersions() const {
  for (const Argument* argument = first_; argument != nullptr; argument = argument->next) {
    if (argument->was_written != nullptr && *argument->was_written != 0)
      argument->torch->BumpVersion(argument->tensor);
  }
}

bool TorchArguments::AnyRequiresGradient() const {
  for (const Argument* argument = first_; argument != nullptr; argument = argument->next) {
    if (argument->torch->RequiresGradient(argument->tensor)) return true;
  }
  return false;
}

nb::object TorchStorageOf(nb::handle tensor) {
  return nb::hasattr(tensor, "untyped_storage") ? tensor.attr("untyped_storage")() : nb::object();
}

}  // namespace hotjit::python
