#include "python/src/producer.h"

#include <hotjit/error.h>

#include "python/src/gil.h"
#include "python/src/numpy_array.h"
#include "python/src/shared_tensor.h"
#include "python/src/tensor_object.h"

namespace hotjit::python {
namespace {

const DLPackExchangeAPI* FindExchangeApi(nb::handle type) {
  for (const char* name : {"__dlpack_c_exchange_api__", "__c_dlpack_exchange_api__"}) {
    const nb::object value = nb::getattr(type, name, nb::none());
    void* table = nullptr;
    if (PyCapsule_IsValid(value.ptr(), "dlpack_exchange_api") != 0) {
      table = PyCapsule_GetPointer(value.ptr(), "dlpack_exchange_api");
    } else if (PyLong_CheckExact(value.ptr())) {
      table = reinterpret_cast<void*>(nb::cast<uintptr_t>(value));
    }
    for (auto* header = static_cast<DLPackExchangeAPIHeader*>(table); header != nullptr;
         header = header->prev_api) {
      if (header->version.major == DLPACK_MAJOR_VERSION)
        return reinterpret_cast<DLPackExchangeAPI*>(header);
      if (header->version.major < DLPACK_MAJOR_VERSION) break;
    }
  }
  return nullptr;
}

void CheckApiStatus(int status) {
  if (status == 0) return;
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  throw Error(Error::Kind::kValue, "the tensor's library failed without saying why");
}

void TakeOver(Tensor owner, BorrowedTensor& tensor) {
  tensor.owner = std::move(owner);
  tensor.view = tensor.owner.object()->view;
  tensor.flags = tensor.owner.object()->flags;
}

// A capsule that the caller passed stays theirs, so that they can pass it again.
void ReadCapsule(nb::handle capsule, bool consume, BorrowedTensor& tensor) {
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor_versioned") != 0) {
    auto* managed = static_cast<DLManagedTensorVersioned*>(
        PyCapsule_GetPointer(capsule.ptr(), "dltensor_versioned"));
    if (!consume && managed->version.major == DLPACK_MAJOR_VERSION) {
      return TakeOver(Tensor::View(managed->dl_tensor, managed->flags), tensor);
    }
    PyCapsule_SetName(capsule.ptr(), "used_dltensor_versioned");
    return TakeOver(Tensor::FromDLPack(managed), tensor);
  }
  if (PyCapsule_IsValid(capsule.ptr(), "dltensor") == 0) {
    throw Error(Error::Kind::kType,
                "expected an unused DLPack capsule, got " + DescribeObject(capsule));
  }
  auto* managed = static_cast<DLManagedTensor*>(PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (!consume) return TakeOver(Tensor::View(managed->dl_tensor), tensor);
  PyCapsule_SetName(capsule.ptr(), "used_dltensor");
  const auto release = [](void* owner) {
    auto* legacy = static_cast<DLManagedTensor*>(owner);
    if (legacy->deleter != nullptr) legacy->deleter(legacy);
  };
  TakeOver(Tensor::View(managed->dl_tensor, 0, managed, release), tensor);
}

}  // namespace

Producer::Producer(nb::handle example)
    : type_(nb::borrow(example.type())),
      library_(Libraries().attr("library_of")(type_)),
      api_(FindExchangeApi(type_)),
      is_numpy_(nb::cast<bool>(library_.attr("is_numpy"))),
      is_numpy_scalar_(nb::cast<bool>(Libraries().attr("is_numpy_scalar")(type_))),
      is_capsule_(PyCapsule_CheckExact(example.ptr())),
      has_python_stream_(nb::cast<bool>(library_.attr("has_stream"))),
      type_has_protocol_(nb::hasattr(type_, "__dlpack__")) {
  if (nb::object version = library_.attr("torch_version"); !version.is_none())
    torch_.emplace(example, std::move(version));
}

const Producer& Producer::AddTo(GrowingList<Producer>& list, nb::handle example) {
  return list.Add(Producer(example));
}

const Producer* Producer::Of(nb::handle object) {
  // Each producer keeps its type alive, so no other type can get its address.
  static auto* const kProducers = new GrowingTable<Producer>;
  const nb::handle type = object.type();
  GrowingList<Producer>& alike = kProducers->ListFor(reinterpret_cast<uintptr_t>(type.ptr()));
  const Producer* producer = alike.Find([&](const Producer& each) { return each.type_.is(type); });
  if (producer == nullptr) producer = &AddTo(alike, object);
  if (producer->is_numpy_scalar_) return nullptr;
  const bool is_tensor = producer->is_numpy_ || producer->api_ != nullptr ||
                         producer->type_has_protocol_ || producer->is_capsule_ ||
                         (!PyType_Check(object.ptr()) && nb::hasattr(object, "__dlpack__"));
  return is_tensor ? producer : nullptr;
}

void* Producer::CurrentStream(DLDevice device) const {
  // Some ROCm builds of torch answer wrongly through the exchange API.
  if (api_ == nullptr || (torch_ && torch_->IsRocm())) {
    return reinterpret_cast<void*>(
        nb::cast<uintptr_t>(library_.attr("current_stream")(device.device_id)));
  }
  void* stream = nullptr;
  CheckApiStatus(api_->current_work_stream(device.device_type, device.device_id, &stream));
  return stream;
}

std::optional<DLDevice> Producer::DeviceIfStreamIsNeeded(nb::handle object) const {
  if (is_numpy_ || has_stream() || !nb::hasattr(object, "__dlpack_device__")) return std::nullopt;
  const nb::object pair = object.attr("__dlpack_device__")();
  const DLDevice device{static_cast<DLDeviceType>(nb::cast<int>(nb::int_(pair[0]))),
                        nb::cast<int>(nb::int_(pair[1]))};
  return GpuTypeOf(device) ? std::optional(device) : std::nullopt;
}

void Producer::BorrowThroughApi(nb::handle object, BorrowedTensor& tensor) const {
  if (api_->dltensor_from_py_object_no_sync != nullptr && torch_) {
    return CheckApiStatus(api_->dltensor_from_py_object_no_sync(object.ptr(), &tensor.view));
  }
  // The quicker function above drops the read-only flag. That is safe only for torch, which has
  // no read-only tensors.
  DLManagedTensorVersioned* managed = nullptr;
  CheckApiStatus(api_->managed_tensor_from_py_object_no_sync(object.ptr(), &managed));
  TakeOver(Tensor::FromDLPack(managed), tensor);
}

void Producer::Borrow(nb::handle object, BorrowedTensor& tensor, nb::handle stream) const {
  if (is_numpy_) return BorrowNumpyArray(object, tensor);
  if (api_ != nullptr) {
    BorrowThroughApi(object, tensor);
  } else if (is_capsule_) {
    ReadCapsule(object, /*consume=*/false, tensor);
  } else {
    ReadCapsule(CallPython(nb::getattr(library_, "export"), object, stream), /*consume=*/true,
                tensor);
  }
  if (torch_) torch_->CheckAndCorrect(object, tensor.view);
}

Tensor Producer::Allocate(Shape shape, DLDataType dtype, DLDevice device,
                          std::optional<void*> stream) const {
  // torch is asked through Python, because record_stream does not work on a tensor that its
  // exchange API has allocated.
  if (api_ != nullptr && !torch_) {
    DLTensor prototype{nullptr,
                       device,
                       static_cast<int32_t>(shape.size()),
                       dtype,
                       const_cast<int64_t*>(shape.begin()),
                       nullptr,
                       0};
    DLManagedTensorVersioned* managed = nullptr;
    std::string failure = "the tensor's library could not allocate";
    const auto set_error = [](void* text, const char* kind, const char* message) {
      *static_cast<std::string*>(text) = std::string(kind) + ": " + message;
    };
    if (api_->managed_tensor_allocator(&prototype, &managed, &failure, set_error) != 0 ||
        managed == nullptr) {
      throw Error(Error::Kind::kRuntime, "Tensor::Empty: " + failure);
    }
    BorrowedTensor allocated;
    TakeOver(Tensor::FromDLPack(managed), allocated);
    return Share(nb::handle(), allocated);
  }
  nb::list sizes;
  for (const int64_t size : shape) sizes.append(size);
  const nb::object created = CallPython(
      nb::getattr(library_, "empty"), sizes, ToStr(ToString(dtype)), ToStr(ToString(device)),
      stream ? nb::object(nb::int_(reinterpret_cast<uintptr_t>(*stream))) : nb::none());
  if (created.is_none()) return {};
  BorrowedTensor borrowed;
  Of(created)->Borrow(created, borrowed);
  return Share(created, borrowed);
}

nb::object Producer::Adopt(const Tensor& tensor, void* stream, nb::handle example) const {
  if (api_ == nullptr)
    return CallPython(nb::getattr(library_, "adopt"), WrapTensor(tensor, stream), example);
  if (!nb::cast<bool>(library_.attr("has_dtype")(ToStr(ToString(tensor.dtype())))))
    return WrapTensor(tensor, stream);
  void* object = nullptr;
  CheckApiStatus(api_->managed_tensor_to_py_object_no_sync(tensor.ToDLPack(), &object));
  return Own(static_cast<PyObject*>(object));
}

}  // namespace hotjit::python
