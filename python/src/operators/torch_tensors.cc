#include "python/src/operators/torch_tensors.h"

#include <hotjit/error.h>

#include <algorithm>

#include "python/src/operators/operand.h"

namespace hotjit::python {
namespace {

void DeleteHandle(void* handle) { Shim().delete_tensor_object(reinterpret_cast<Word>(handle)); }

// torch's type and index. Nothing if it has no such device.
std::optional<std::pair<int32_t, int32_t>> TorchDeviceOf(DLDevice device) {
  if (device.device_type == kDLCPU) return std::pair(Shim().cpu, -1);
  if (GpuTypeOf(device) != Shim().gpu_type) return std::nullopt;
  return std::pair(Shim().cuda, device.device_id);
}

}  // namespace

Tensor AdoptTorchTensor(Word handle) {
  const TorchShim& shim = Shim();
  std::unique_ptr<void, void (*)(void*)> owner(reinterpret_cast<void*>(handle), DeleteHandle);
  int32_t layout = 0;
  shim.Check(shim.get_layout(handle, &layout));
  if (layout != shim.strided)
    throw Error(Error::Kind::kType, "expected a dense tensor, got one with another layout");
  DLTensor view{};
  int64_t rank = 0;
  int32_t dtype = 0;
  int32_t type = 0;
  int32_t index = 0;
  shim.Check(shim.get_dim(handle, &rank) | shim.get_sizes(handle, &view.shape) |
             shim.get_strides(handle, &view.strides) | shim.get_dtype(handle, &dtype) |
             shim.get_device_type(handle, &type) | shim.get_device_index(handle, &index));
  view.ndim = static_cast<int32_t>(rank);
  view.dtype = shim.DTypeFrom(dtype);
  view.device = shim.DeviceFrom(type, index);
  shim.Check(shim.get_data_ptr(handle, &view.data));
  return Tensor::View(view, 0, owner.release(), DeleteHandle);
}

Word HandleOf(const Tensor& tensor) {
  const HotjitTensorObject& object = *tensor.object();
  return object.release_owner == DeleteHandle ? reinterpret_cast<Word>(object.owner) : 0;
}

Tensor CopyIntoTorch(const Tensor& tensor) {
  const TorchShim& shim = Shim();
  Tensor copy = TorchCaller().Allocate(tensor.shape(), tensor.dtype(), tensor.device());
  if (!copy.defined()) {
    throw Error(Error::Kind::kType, "torch cannot hold a tensor of " + ToString(tensor.dtype()) +
                                        " on " + ToString(tensor.device()));
  }
  if (tensor.numel() == 0) return copy;
  Tensor source = tensor;
  if (HandleOf(tensor) == 0) {
    const auto [type, index] = *TorchDeviceOf(tensor.device());
    Word handle = 0;
    shim.Check(shim.create_tensor_from_blob(tensor.data_ptr(), tensor.ndim(), tensor->shape,
                                            tensor->strides, 0, shim.NumberOf(tensor.dtype()), type,
                                            index, &handle));
    source = AdoptTorchTensor(handle);
  }
  shim.Check(shim.copy_(HandleOf(copy), HandleOf(source), 0));
  return copy;
}

// On a machine with no GPU, a module with GPU code may still be called for its host code.
void* TorchCaller::CurrentStream(DLDevice device) {
  void* stream = nullptr;
  if (device.device_type == Shim().gpu_type && Shim().get_current_cuda_stream != nullptr)
    Shim().get_current_cuda_stream(device.device_id, &stream);
  return stream;
}

Tensor TorchCaller::Allocate(Shape shape, DLDataType dtype, DLDevice device) {
  const TorchShim& shim = Shim();
  const auto place = TorchDeviceOf(device);
  if (!place || std::ranges::count(shim.dtypes, dtype) == 0) return {};
  Tensor tensor = ViewOf(shape, dtype, shim.DeviceFrom(place->first, place->second));
  HotjitTensorObject& object = *tensor.object();
  Word handle = 0;
  shim.Check(shim.empty_strided(tensor.ndim(), tensor->shape, tensor->strides, shim.NumberOf(dtype),
                                place->first, place->second, &handle));
  object.owner = reinterpret_cast<void*>(handle);
  object.release_owner = DeleteHandle;
  shim.Check(shim.get_data_ptr(handle, &object.view.data));
  return tensor;
}

}  // namespace hotjit::python
