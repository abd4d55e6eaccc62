#include "python/src/caller.h"

#include "python/src/gil.h"
#include "python/src/shared_tensor.h"
#include "python/src/tensor_object.h"

namespace hotjit::python {

void PythonCaller::SeeTensor(const Producer& producer, nb::handle object, DLDevice device) {
  const std::optional<DLDeviceType> gpu_type = GpuTypeOf(device);
  if (owner_ == nullptr || (gpu_type && !gpu_)) {
    owner_ = &producer;
    example_ = object;
  }
  if (!gpu_type) return;
  device.device_type = *gpu_type;
  if (!gpu_) gpu_ = device;
  if (stream_owner_ == nullptr && producer.has_stream() && device == *gpu_)
    stream_owner_ = &producer;
}

std::optional<DLDevice> PythonCaller::AmbientGpu() {
  const nb::object device = Libraries().attr("torch_gpu")();
  return device.is_none() ? std::nullopt : std::optional(ParseDevice(ToBytes(device)));
}

void* PythonCaller::CurrentStream(DLDevice device) {
  if (gpu_) return stream_owner_ == nullptr ? nullptr : stream_owner_->CurrentStream(device);
  const nb::object stream =
      Libraries().attr("torch_stream")(device.device_type == kDLROCM, device.device_id);
  return reinterpret_cast<void*>(nb::cast<uintptr_t>(stream));
}

Tensor PythonCaller::Allocate(Shape shape, DLDataType dtype, DLDevice device) {
  if (owner_ == nullptr) return {};
  const WithGil gil;
  // A caching allocator may hand out a block that its current stream is still using. That is safe
  // only for work on the same stream, so the call's stream is made current if it is another.
  const Call& call = *Call::Current();
  const bool switches_stream = call.stream_was_chosen() && GpuTypeOf(device) &&
                               call.device().value_or(device).device_id == device.device_id;
  return owner_->Allocate(shape, dtype, device,
                          switches_stream ? std::optional(call.stream()) : std::nullopt);
}

nb::object PythonCaller::ToPython(const Tensor& tensor, void* stream) const {
  if (!tensor.defined()) return nb::none();
  if (const nb::handle source = SourceOf(tensor)) return nb::borrow(source);
  return owner_ == nullptr ? WrapTensor(tensor, stream) : owner_->Adopt(tensor, stream, example_);
}

}  // namespace hotjit::python
