#include "python/src/shared_tensor.h"

#include <array>
#include <utility>

#include "python/src/gil.h"
#include "python/src/torch.h"

namespace hotjit::python {
namespace {

// Tensor objects that earlier calls have given back, for reuse. There is a list for each number of
// dimensions, linked through `owner`.
using Spares = std::array<HotjitTensorObject*, 9>;

#ifdef Py_GIL_DISABLED
struct SparesOfThread : Spares {
  ~SparesOfThread() {
    for (HotjitTensorObject*& first : *this) {
      while (HotjitTensorObject* tensor = first) {
        first = static_cast<HotjitTensorObject*>(tensor->owner);
        tensor->release_owner = nullptr;
        HotjitDestroyTensor(tensor);
      }
    }
  }
};

thread_local SparesOfThread spares = {};
#else
// The GIL guards them, which is quicker than reaching a thread's own.
Spares spares = {};
#endif

bool HasSpares(int32_t ndim) { return static_cast<uint32_t>(ndim) < std::tuple_size_v<Spares>; }

uint64_t FlagsOf(const BorrowedTensor& borrowed) {
  return borrowed.flags | (borrowed.is_read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0);
}

struct ExportedObject {
  nb::object source;
  Tensor exported;
  nb::object storage = {};
};

// A tensor's `owner` is a PyObject, or an ExportedObject with this bit set. PinStorage turns one
// into the other while other threads may be reading it, so one word must tell which it is.
constexpr uintptr_t kIsExported = 1;

void* ToOwner(ExportedObject* exported) {
  return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(exported) | kIsExported);
}

// Null if it is a PyObject.
ExportedObject* AsExported(void* owner) {
  const auto word = reinterpret_cast<uintptr_t>(owner);
  return (word & kIsExported) == 0 ? nullptr
                                   : reinterpret_cast<ExportedObject*>(word - kIsExported);
}

void ReleaseOwner(void* owner) {
  if (ExportedObject* exported = AsExported(owner)) {
    ReleaseWithGil(exported, [](void* held) { delete static_cast<ExportedObject*>(held); });
  } else {
    ReleaseWithGil(owner, [](void* held) { Py_DECREF(static_cast<PyObject*>(held)); });
  }
}

}  // namespace

Tensor Share(nb::handle object, const BorrowedTensor& borrowed) {
  void* owner = borrowed.owner.defined()
                    ? ToOwner(new ExportedObject{nb::borrow(object), borrowed.owner})
                    : object.inc_ref().ptr();
  return Tensor::View(borrowed.view, FlagsOf(borrowed), owner, ReleaseOwner);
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
      AsExported(tensor->owner) == nullptr) {
    void* source = std::exchange(tensor->owner, std::exchange(spares[ndim], tensor));
    Py_DECREF(static_cast<PyObject*>(source));
  } else if (__atomic_sub_fetch(&tensor->references, 1, __ATOMIC_ACQ_REL) == 0) {
    HotjitDestroyTensor(tensor);
  }
}

void PinStorage(HotjitTensorObject& tensor) {
  if (AsExported(tensor.owner) != nullptr) return;
  const nb::handle source = static_cast<PyObject*>(tensor.owner);
  nb::object storage = TorchStorageOf(source);
  if (!storage) return;
  __atomic_store_n(&tensor.owner,
                   ToOwner(new ExportedObject{nb::steal(source), {}, std::move(storage)}),
                   __ATOMIC_RELEASE);
}

nb::handle SourceOf(const Tensor& tensor) {
  const HotjitTensorObject& object = *tensor.object();
  if (object.release_owner != ReleaseOwner) return {};
  void* owner = __atomic_load_n(&object.owner, __ATOMIC_ACQUIRE);
  const ExportedObject* exported = AsExported(owner);
  if (exported == nullptr) return static_cast<PyObject*>(owner);
  const nb::handle source = exported->source;
  return source && PyCapsule_CheckExact(source.ptr()) ? nb::handle() : source;
}

}  // namespace hotjit::python
