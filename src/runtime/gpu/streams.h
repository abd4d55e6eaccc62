// Keeps a module's work on stream 0 in order with the stream of its caller.
#ifndef HOTJIT_RUNTIME_GPU_STREAMS_H_
#define HOTJIT_RUNTIME_GPU_STREAMS_H_

#include <array>
#include <optional>

#include "src/runtime/gpu/api.h"

namespace hotjit {

// The stream that the program has set for a GPU, under the vendor's device type or else its alias.
// `read_table` takes a DLDevice and returns a std::optional<void*>.
template <class ReadTable>
std::optional<void*> StreamInTable(const GpuVendor& vendor, int device, ReadTable read_table) {
  const std::optional<void*> stream = read_table(DLDevice{vendor.device_type, device});
  return stream || !vendor.alias_type ? stream : read_table(DLDevice{*vendor.alias_type, device});
}

inline bool IsCapturing(const GpuApi& api, void* stream) {
  int capture_status = 0;
  return api.StreamIsCapturing(stream, &capture_status) == 0 && capture_status != 0;
}

// Makes `consumer` wait for the work that is now queued on `producer`. Both are streams of the
// current device.
inline int MakeStreamWait(const GpuApi& api, void* consumer, void* producer) {
  constexpr unsigned kEventDisableTiming = 2;
  void* event = nullptr;
  int status = api.EventCreateWithFlags(&event, kEventDisableTiming);
  if (status != 0) return status;
  status = api.EventRecord(event, producer);
  if (status == 0) status = api.StreamWaitEvent(consumer, event, 0);
  api.EventDestroy(event);
  return status;
}

// Runs `work`, which returns a status, with `device` current.
template <class Work>
int OnDevice(const GpuApi& api, int device, Work work) {
  const int previous = CurrentDevice(api).value_or(device);
  if (previous == device) return work();
  if (const int status = api.SetDevice(device)) return status;
  const int status = work();
  const int status_of_return = api.SetDevice(previous);
  return status != 0 ? status : status_of_return;
}

// A fence surrounds code that queues work on the default stream and cannot be redirected. Opening
// it makes the default stream wait for the caller's, and closing it does the reverse. Close it
// after an exception too, since what was queued until then still uses the caller's tensors.
//
// Neither step is possible while the caller's stream is being captured into a graph. Each checks
// that for itself, because the code between them may begin or end a capture.
struct Fence {
  int device;
  void* stream;  // the caller's, on that device; not the default stream
};

struct FenceOpening {
  int status = 0;
  bool is_capturing = false;  // so nothing was ordered, and the fenced work will miss the graph
};

// `fence.device` must be current.
inline FenceOpening OpenFence(const GpuApi& api, const Fence& fence) {
  if (IsCapturing(api, fence.stream)) return {.is_capturing = true};
  return {.status = MakeStreamWait(api, nullptr, fence.stream)};
}

// The fenced code may have left any device current.
inline int CloseFence(const GpuApi& api, const Fence& fence) {
  if (IsCapturing(api, fence.stream)) return 0;
  return OnDevice(api, fence.device, [&] { return MakeStreamWait(api, fence.stream, nullptr); });
}

// A blocking copy was queued on `stream` as an asynchronous one. This waits if the original would
// have. During a capture that fails, which is better than letting the host read stale data.
inline int FinishCopy(const GpuApi& api, void* stream, int kind) {
  constexpr int kDeviceToDevice = 3;
  return kind == kDeviceToDevice ? 0 : api.StreamSynchronize(stream);
}

// The same for a memset, which blocks only if the host can reach `target`.
inline int FinishMemset(const GpuApi& api, void* stream, const void* target) {
  alignas(void*) std::array<int, 64> attributes{};  // the memory type comes first
  if (target == nullptr || api.PointerGetAttributes(attributes.data(), target) != 0) {
    // In doubt, waiting is safe. But it would end a capture, over as little as an empty tensor.
    return IsCapturing(api, stream) ? 0 : api.StreamSynchronize(stream);
  }
  if (api.known_device_memory_type == 0)
    api.known_device_memory_type = api.vendor.device_memory_type(api);
  return attributes[0] == api.known_device_memory_type ? 0 : api.StreamSynchronize(stream);
}

}  // namespace hotjit

#endif  // HOTJIT_RUNTIME_GPU_STREAMS_H_
