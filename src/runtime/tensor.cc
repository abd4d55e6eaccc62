#include <hotjit/call.h>
#include <hotjit/error.h>
#include <hotjit/stream.h>
#include <hotjit/tensor.h>
#include <hotjit/values.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

#include "src/runtime/allocation.h"
#include "src/runtime/blame.h"
#include "src/runtime/gpu/streams.h"
#include "src/runtime/gpu_runtime.h"
#include "src/runtime/layout.h"
#include "src/runtime/library.h"

namespace hotjit {
namespace {

// JAX would copy a result that is less aligned than this, and not share it.
constexpr size_t kHostAlignment = 64;

int32_t CheckedAxis(const Tensor& tensor, int64_t axis) {
  if (axis < -tensor.ndim() || axis >= tensor.ndim()) {
    throw Error(Error::Kind::kIndex, "axis " + std::to_string(axis) +
                                         " is out of range for a tensor with " +
                                         std::to_string(tensor.ndim()) + " dimensions");
  }
  return static_cast<int32_t>(axis < 0 ? axis + tensor.ndim() : axis);
}

size_t CheckedByteCount(Shape shape, DLDataType dtype) {
  int64_t bits = int64_t{dtype.bits} * dtype.lanes;
  for (const int64_t size : shape) {
    if (size < 0) {
      throw Error(Error::Kind::kValue, "Tensor::Empty: negative size " + std::to_string(size));
    }
    if (__builtin_mul_overflow(bits, size, &bits)) {
      throw Error(Error::Kind::kOverflow, "Tensor::Empty: the shape is too large");
    }
  }
  return (static_cast<size_t>(bits) + 7) / 8;
}

struct DeviceAllocation {
  const GpuRuntime* runtime;
  void* data;
};

void FreeDeviceAllocation(void* owner) {
  const std::unique_ptr<DeviceAllocation> allocation(static_cast<DeviceAllocation*>(owner));
  allocation->runtime->api().Free(allocation->data);
}

// The function's own work may be on stream 0, unless that stands for the current stream.
void ClearOnGpu(void* data, size_t bytes, DLDevice device) {
  const GpuRuntime& runtime = RuntimeFor(device);
  const GpuApi& api = runtime.api();
  void* stream = TVMFFIEnvGetCurrentStream(device.device_type, device.device_id);
  runtime.Check(
      OnDevice(api, device.device_id, [&] { return api.MemsetAsync(data, 0, bytes, stream); }),
      "Tensor::Zeros: ");
  const Call* call = Call::Current();
  const bool is_redirected =
      call != nullptr && call->target().library->interface().stream_mode == StreamMode::kRedirect;
  if (!is_redirected && stream != nullptr && !IsCapturing(api, stream))
    runtime.Order(device.device_id, stream, nullptr);
}

Tensor AllocateOnGpu(DLTensor view, size_t bytes) {
  const GpuRuntime* runtime = &RuntimeFor(view.device);
  view.data = runtime->Allocate(view.device.device_id, bytes);
  return Tensor::View(view, 0, new DeviceAllocation{runtime, view.data}, FreeDeviceAllocation);
}

}  // namespace

const GpuRuntime& RuntimeFor(DLDevice device) {
  const Call* call = Call::Current();
  const GpuRuntime* runtime = call == nullptr ? nullptr : call->target().library->gpu_runtime();
  if (runtime == nullptr || runtime->device_type() != device.device_type) {
    runtime = GpuRuntime::FindLoaded(device.device_type);
  }
  if (runtime == nullptr) {
    throw Error(Error::Kind::kRuntime,
                "Tensor::Empty: nothing in this process allocates on " + ToString(device));
  }
  return *runtime;
}

Tensor Tensor::View(const DLTensor& view, uint64_t flags, void* owner,
                    void (*release_owner)(void*)) {
  const bool is_sound = view.ndim == 0 || (view.ndim > 0 && view.shape != nullptr);
  // The shape and the strides follow the object, in the same allocation.
  void* memory = is_sound
                     ? std::malloc(sizeof(HotjitTensorObject) + sizeof(int64_t) * 2 * view.ndim)
                     : nullptr;
  if (memory == nullptr) {
    if (release_owner != nullptr) release_owner(owner);
    if (is_sound) throw std::bad_alloc();
    throw Error(Error::Kind::kValue, "expected a tensor, got a DLTensor with no valid shape");
  }
  auto* object = new (memory) HotjitTensorObject{view, flags, 0, owner, release_owner, 0, nullptr};
  DLTensor& copy = object->view;
  copy.data = FirstElement(view);
  copy.byte_offset = 0;
  copy.shape = reinterpret_cast<int64_t*>(object + 1);
  copy.strides = copy.shape + view.ndim;
  int64_t compact_stride = 1;
  for (int32_t axis = view.ndim - 1; axis >= 0; --axis) {
    copy.shape[axis] = view.shape[axis];
    copy.strides[axis] = view.strides == nullptr ? compact_stride : view.strides[axis];
    compact_stride *= std::max<int64_t>(view.shape[axis], 1);
  }
  return Tensor(object);
}

Tensor Tensor::FromDLPack(DLManagedTensorVersioned* managed) {
  const auto release = [](void* owner) {
    auto* tensor = static_cast<DLManagedTensorVersioned*>(owner);
    if (tensor->deleter != nullptr) tensor->deleter(tensor);
  };
  if (const uint32_t major = managed->version.major; major != DLPACK_MAJOR_VERSION) {
    release(managed);
    throw Error(Error::Kind::kValue,
                "expected a DLPack 1.x tensor, got version " + std::to_string(major));
  }
  return View(managed->dl_tensor, managed->flags, managed, release);
}

DLManagedTensorVersioned* Tensor::ToDLPack() const {
  struct Exported {
    DLManagedTensorVersioned managed;
    Tensor tensor;
  };
  auto* exported = new Exported{{}, *this};
  exported->managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  exported->managed.manager_ctx = exported;
  exported->managed.deleter = [](DLManagedTensorVersioned* self) {
    delete static_cast<Exported*>(self->manager_ctx);
  };
  exported->managed.flags = object_->flags & ~uint64_t{DLPACK_FLAG_BITMASK_IS_COPIED};
  exported->managed.dl_tensor = object_->view;
  return &exported->managed;
}

Tensor Tensor::Empty(Shape shape, DLDataType dtype, DLDevice device) {
  CheckedByteCount(shape, dtype);
  if (const Call* call = Call::Current(); call != nullptr && call->caller() != nullptr) {
    Tensor tensor = call->caller()->Allocate(shape, dtype, device);
    if (tensor.defined()) return tensor;
  }
  return AllocateWithoutCaller(shape, dtype, device);
}

Tensor AllocateWithoutCaller(Shape shape, DLDataType dtype, DLDevice device) {
  const size_t bytes = CheckedByteCount(shape, dtype);
  DLTensor view{};
  view.device = {GpuTypeOf(device).value_or(device.device_type), device.device_id};
  view.ndim = static_cast<int32_t>(shape.size());
  view.dtype = dtype;
  view.shape = const_cast<int64_t*>(shape.begin());
  if (device.device_type != kDLCPU) return AllocateOnGpu(view, bytes);
  view.data = std::aligned_alloc(kHostAlignment, (bytes / kHostAlignment + 1) * kHostAlignment);
  if (view.data == nullptr) throw std::bad_alloc();
  return Tensor::View(view, 0, view.data, std::free);
}

Tensor Tensor::EmptyLike(const Tensor& other) {
  return Empty(other.shape(), other.dtype(), other.device());
}

Tensor Tensor::Zeros(Shape shape, DLDataType dtype, DLDevice device) {
  Tensor tensor = Empty(shape, dtype, device);
  const size_t bytes = CheckedByteCount(shape, dtype);
  if (bytes == 0) return tensor;
  if (const std::optional<DLDeviceType> gpu_type = GpuTypeOf(tensor.device())) {
    ClearOnGpu(tensor.data_ptr(), bytes, {*gpu_type, tensor.device().device_id});
  } else {
    std::memset(tensor.data_ptr(), 0, bytes);
  }
  return tensor;
}

Tensor Tensor::ZerosLike(const Tensor& other) {
  return Zeros(other.shape(), other.dtype(), other.device());
}

int64_t Tensor::size(int64_t axis) const { return object_->view.shape[CheckedAxis(*this, axis)]; }

int64_t Tensor::stride(int64_t axis) const {
  return object_->view.strides[CheckedAxis(*this, axis)];
}

int64_t Tensor::numel() const { return CountElements(object_->view); }

bool Tensor::is_contiguous() const { return IsContiguous(object_->view); }

void* Tensor::CheckedData(DLDataType expected, bool for_writing) const {
  if (dtype() != expected) {
    BlameCurrentCall(
        {Error::Kind::kType, "Tensor::data: expected a tensor of " + ToString(expected) +
                                 ", got one of " + ToString(dtype())},
        *this);
  }
  if (for_writing && is_read_only()) {
    BlameCurrentCall(
        {Error::Kind::kValue,
         "Tensor::data: expected a writable tensor, got a read-only one; to read it, use "
         "data<const T>()"},
        *this);
  }
  return for_writing ? data_ptr_for_writing() : data_ptr();
}

void Tensor::CheckRank(int32_t expected) const {
  if (ndim() == expected) return;
  BlameCurrentCall({Error::Kind::kValue, "Tensor::accessor: expected a tensor of rank " +
                                             std::to_string(expected) + ", got one with shape " +
                                             ToString(shape())},
                   *this);
}

std::string ToString(const Shape& shape) {
  std::string text = "(";
  for (const int64_t size : shape) text += (text.size() == 1 ? "" : ", ") + std::to_string(size);
  return text + ")";
}

Tensor detail::MakeHandle(const void* address, void* owner, void (*release_owner)(void*)) {
  DLTensor view{};
  view.data = const_cast<void*>(address);
  return Tensor::View(view, 0, owner, release_owner);
}

}  // namespace hotjit

void HotjitDestroyTensor(HotjitTensorObject* tensor) {
  if (tensor->release_owner != nullptr) tensor->release_owner(tensor->owner);
  std::free(tensor);
}
