#include <hotjit/error.h>
#include <hotjit/trials.h>

#include <cstring>

#include "src/runtime/allocation.h"
#include "src/runtime/gpu/streams.h"
#include "src/runtime/gpu_runtime.h"
#include "src/runtime/layout.h"
#include "src/runtime/library.h"
#include "src/support/cpu.h"

namespace hotjit {
namespace {

constexpr const char* kCannotTime = "cannot time the call: ";

}  // namespace

std::string DescribeModel(DLDevice device) {
  const std::optional<DLDeviceType> type = GpuTypeOf(device);
  if (!type) return DescribeCpu();
  const GpuRuntime* runtime = GpuRuntime::FindLoaded(*type);
  if (runtime == nullptr) return ToString(device);
  // Every release of both vendors' properties starts with the name.
  std::string properties(16 << 10, '\0');
  runtime->api().GetDeviceProperties(properties.data(), device.device_id);
  return properties.c_str() + (" " + runtime->ArchOf(device.device_id));
}

WorkQueue::WorkQueue(const Call& call, bool has_gpu_tensor) {
  const Export& target = call.target();
  if (!call.device() || !(has_gpu_tensor || target.may_launch || target.signature.is_kernel))
    return;
  *this = Reaching(*call.device());
  may_use_default_stream_ = stream_ != nullptr && !target.signature.is_kernel &&
                            target.library->interface().stream_mode == StreamMode::kOff;
}

WorkQueue WorkQueue::Reaching(DLDevice device) const {
  const std::optional<DLDeviceType> type = GpuTypeOf(device);
  if (runtime_ != nullptr || !type) return *this;
  WorkQueue queue;
  queue.runtime_ = &RuntimeFor({*type, device.device_id});
  queue.device_ = device.device_id;
  queue.stream_ = TVMFFIEnvGetCurrentStream(*type, device.device_id);
  return queue;
}

bool WorkQueue::IsCapturing() const {
  return runtime_ != nullptr && hotjit::IsCapturing(runtime_->api(), stream_);
}

void WorkQueue::Wait() const {
  if (runtime_ == nullptr) return;
  const GpuApi& api = runtime_->api();
  runtime_->Check(OnDevice(api, device_, [&] { return api.StreamSynchronize(stream_); }),
                  "the GPU reported a failure: ");
}

void WorkQueue::Copy(void* target, const void* source, size_t bytes) const {
  constexpr int kAnyDirection = 4;
  if (bytes == 0) return;
  if (runtime_ == nullptr) {
    std::memcpy(target, source, bytes);
    return;
  }
  const GpuApi& api = runtime_->api();
  const auto copy = [&] { return api.MemcpyAsync(target, source, bytes, kAnyDirection, stream_); };
  runtime_->Check(OnDevice(api, device_, copy), "cannot copy a tensor: ");
}

Snapshot::Snapshot(const DLTensor& tensor, const WorkQueue& queue)
    : queue_(queue), view_(Tensor::View(tensor)) {
  const Extent extent = ExtentOf(this->tensor());
  const auto size = static_cast<int64_t>(extent.size);
  const DLDataType byte = DTypeOf<uint8_t>();
  queue.Wait();
  if (GpuTypeOf(tensor.device) && size != 0) {
    try {
      copy_ = AllocateWithoutCaller({size}, byte, tensor.device);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a full GPU leaves the host's memory
    }
  }
  if (!copy_.defined()) copy_ = AllocateWithoutCaller({size}, byte, {kDLCPU, 0});
  (GpuTypeOf(tensor.device) ? queue : WorkQueue())
      .Copy(copy_.data_ptr(), extent.start, extent.size);
  queue.Wait();
}

bool Snapshot::IsOf(const DLTensor& other) const {
  const Tensor view = Tensor::View(other);
  const auto rank = static_cast<size_t>(view.ndim());
  return view.data_ptr() == view_.data_ptr() && view.dtype() == view_.dtype() &&
         view.shape() == view_.shape() && Shape(view->strides, rank) == Shape(view_->strides, rank);
}

void Snapshot::Restore() const {
  const Extent extent = ExtentOf(tensor());
  if (GpuTypeOf(view_.device())) return queue_.Copy(extent.start, copy_.data_ptr(), extent.size);
  // A tensor that was only read may lie in memory that cannot be written, and what lies between its
  // elements may be another thread's.
  const auto restore = [&](char* target, size_t size) {
    const char* saved = static_cast<const char*>(copy_.data_ptr()) + (target - extent.start);
    if (size != 0 && std::memcmp(target, saved, size) != 0) std::memcpy(target, saved, size);
  };
  if (view_.is_contiguous()) return restore(extent.start, extent.size);
  ForEachOffset(tensor(), [&](int64_t offset) {
    restore(static_cast<char*>(view_.data_ptr()) + offset, ElementSize(view_.dtype()));
  });
}

Timer::Event::~Event() {
  if (handle != nullptr) runtime->api().EventDestroy(handle);
}

Timer::Timer(const WorkQueue& queue) : queue_(queue) {
  if (const GpuRuntime* runtime = queue.runtime_) {
    const GpuApi& api = runtime->api();
    for (Event* event : {&start_, &end_}) {
      event->runtime = runtime;
      runtime->Check(api.EventCreateWithFlags(&event->handle, 0), kCannotTime);
    }
    runtime->Check(api.EventRecord(start_.handle, queue.stream_), kCannotTime);
    if (queue.may_use_default_stream_) runtime->Order(queue.device_, queue.stream_, nullptr);
  }
  started_ = std::chrono::steady_clock::now();
}

double Timer::Stop() const {
  const GpuRuntime* runtime = queue_.runtime_;
  if (runtime == nullptr)
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  if (queue_.may_use_default_stream_) runtime->Order(queue_.device_, nullptr, queue_.stream_);
  runtime->Check(runtime->api().EventRecord(end_.handle, queue_.stream_), kCannotTime);
  queue_.Wait();
  float milliseconds = 0;
  runtime->Check(runtime->api().EventElapsedTime(&milliseconds, start_.handle, end_.handle),
                 kCannotTime);
  return milliseconds / 1e3;
}

}  // namespace hotjit
