#include "python/src/shared_tensor.h"

#include <array>
#include <utility>

#include "python/src/gil.h"
#include "python/src/torch.h"

namespace hotjit::python {
namespace {

// Tensor objects that earlier calls have given back, for reuse. There is a list for each number of
// dimensions, linked through `owner`.
std::array<HotjitTensorObject*, 9> spares = {};

bool HasSpares(int32_t ndim) { return static_cast<uint32_t>(ndim) < spares.size(); }

uint64_t FlagsOf(const BorrowedTensor& borrowed) {
  return borrowed.flags | (borrowed.is_read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0);
}

void ReleaseObject(void* object) {
  ReleaseWithGil(object, [](void* held) { Py_DECREF(static_cast<PyObject*>(held)); });
}

struct ExportedObject {
  nb::object source;
  Tensor exported;
  nb::object storage = {};
};

void ReleaseExportedObject(void* owner) {
  ReleaseWithGil(owner, [](void* held) { delete static_cast<ExportedObject*>(held); });
}

}  // namespace

Tensor Share(nb::handle object, const BorrowedTensor& borrowed) {
  const uint64_t flags = FlagsOf(borrowed);
  if (!borrowed.owner.defined()) {
    return Tensor::View(borrowed.view, flags, object.inc_ref().ptr(), ReleaseObject);
  }
  return Tensor::View(borrowed.view, flags, new ExportedObject{nb::borrow(object), borrowed.owner},
                      ReleaseExportedObject);
}

HotjitTensorObject* Lend(nb::handle object, const BorrowedTensor& borrowed) {
  const DLTensor& view = borrowed.view;
  if (!HasSpares(view.ndim) || spares[view.ndim] == nullptr || borrowed.owner.defined() ||
      view.shape == nullptr || view.strides == nullptr || view.byte_offset != 0) {
    const Tensor shared = Share(object, borrowed);
    ++shared.object()->references;
    return shared.object();
  }
  HotjitTensorObject* tensor = spares[view.ndim];
  spares[view.ndim] = static_cast<HotjitTensorObject*>(tensor->owner);
  // Tensor::View has left room for these behind the object.
  auto* shape = reinterpret_cast<int64_t*>(tensor + 1);
  int64_t* strides = shape + view.ndim;
  for (int32_t axis = 0; axis < view.ndim; ++axis) {
    shape[axis] = view.shape[axis];
    strides[axis] = view.strides[axis];
  }
  tensor->view = {view.data, view.device, view.ndim, view.dtype, shape, strides, 0};
  tensor->flags = FlagsOf(borrowed);
  tensor->was_written = 0;
  tensor->owner = object.inc_ref().ptr();
  return tensor;
}

void GiveBack(HotjitTensorObject* tensor, int32_t ndim) {
  if (__atomic_load_n(&tensor->references, __ATOMIC_ACQUIRE) == 1 && HasSpares(ndim) &&
      tensor->release_owner == ReleaseObject) {
    void* source = std::exchange(tensor->owner, std::exchange(spares[ndim], tensor));
    Py_DECREF(static_cast<PyObject*>(source));
  } else if (__atomic_sub_fetch(&tensor->references, 1, __ATOMIC_ACQ_REL) == 0) {
    HotjitDestroyTensor(tensor);
  }
}

void PinStorage(HotjitTensorObject& tensor) {
  if (tensor.release_owner != ReleaseObject) return;
  const nb::handle source = static_cast<PyObject*>(tensor.owner);
  nb::object storage = TorchStorageOf(source);
  if (!storage) return;
  tensor.owner = new ExportedObject{nb::steal(source), {}, std::move(storage)};
  tensor.release_owner = ReleaseExportedObject;
}

nb::handle SourceOf(const Tensor& tensor) {
  const HotjitTensorObject& object = *tensor.object();
  if (object.release_owner == ReleaseObject) return static_cast<PyObject*>(object.owner);
  if (object.release_owner != ReleaseExportedObject) return {};
  const nb::handle source = static_cast<ExportedObject*>(object.owner)->source;
  return source && PyCapsule_CheckExact(source.ptr()) ? nb::handle() : source;
}

}  // namespace hotjit::python
