// Stream 0 in a drop-in's module. A native module is fenced once around each call of its functions.
// Here nothing of hotjit's surrounds those, so the compiler fences each call of foreign code.
#include <hotjit/prelude/drop_in_hooks.h>

#include <array>
#include <atomic>
#include <cstdio>

#include "src/jit/linked/linked_runtime.h"
#include "src/runtime/gpu/failures.h"
#include "src/runtime/gpu/streams.h"

namespace hotjit {
namespace {

// This thread's open fences, the innermost last. They nest when foreign code calls back into the
// module. It is no vector, because static destructors call foreign code after one would be gone.
struct OpenFences {
  std::array<Fence, 32> fences;
  size_t depth;
};
thread_local OpenFences open_fences;

const GpuApi& ApiOf(const HotjitDropIn& module) { return LinkedApi(module.is_hip != 0); }

void* CallerStream(const HotjitDropIn& module, int device) {
  const auto read_table = [&](DLDevice place) {
    void* stream = module.read_stream_table(place.device_type, place.device_id);
    return stream == nullptr ? std::nullopt : std::optional(stream);
  };
  void* stream = StreamInTable(ApiOf(module).vendor, device, read_table).value_or(nullptr);
  if (stream == nullptr && module.get_package_stream != nullptr)
    module.get_package_stream(device, &stream);
  return stream;
}

// Its stream is null if there is nothing to fence.
Fence FenceForCurrentDevice(const HotjitDropIn& module) {
  const std::optional<int> device = CurrentDevice(ApiOf(module));
  return device ? Fence{*device, CallerStream(module, *device)} : Fence{};
}

// The compiler puts fences where no exception may be thrown, so this prints.
void Check(const GpuApi& api, int status) {
  static std::atomic<bool> has_printed = false;
  if (status == 0 || has_printed.exchange(true)) return;
  std::fprintf(stderr, "hotjit: error: %s%s\n", kCannotOrderStreams,
               DescribeStatus(api, status).c_str());
}

int Open(const GpuApi& api, const Fence& fence, bool can_learn_stream) {
  static std::atomic<bool> has_warned = false;
  const FenceOpening opening = OpenFence(api, fence);
  if (opening.is_capturing && !can_learn_stream && !has_warned.exchange(true)) {
    std::fputs(
        "hotjit: warning: a module calls GPU libraries during a graph capture, and never "
        "asks for the caller's stream. Their work is not captured.\n",
        stderr);
  }
  return opening.status;
}

}  // namespace
}  // namespace hotjit

using hotjit::ApiOf;
using hotjit::Fence;
using hotjit::GpuApi;

[[gnu::weak]] void* HotjitDropInCallerStream(const HotjitDropIn* module) {
  return hotjit::FenceForCurrentDevice(*module).stream;
}

[[gnu::weak]] int HotjitDropInFinishCopy(const HotjitDropIn* module, void* stream, int kind) {
  return hotjit::FinishCopy(ApiOf(*module), stream, kind);
}

[[gnu::weak]] int HotjitDropInFinishMemset(const HotjitDropIn* module, void* stream,
                                           const void* target) {
  // Waiting would end a capture, and programs rely on a drop-in's memsets being captured.
  const GpuApi& api = ApiOf(*module);
  return hotjit::IsCapturing(api, stream) ? 0 : hotjit::FinishMemset(api, stream, target);
}

[[gnu::weak]] void HotjitDropInFence(const HotjitDropIn* module, int is_entry,
                                     int can_learn_stream) {
  const GpuApi& api = ApiOf(*module);
  auto& [fences, depth] = hotjit::open_fences;
  const size_t index = is_entry != 0 ? depth++ : --depth;
  // The exit closes the fence that the entry opened, even if the current device has changed. One
  // that is nested too deep to be remembered makes do with the current device.
  const bool is_remembered = index < fences.size();
  const Fence fence =
      is_entry == 0 && is_remembered ? fences[index] : hotjit::FenceForCurrentDevice(*module);
  if (is_remembered) fences[index] = fence;
  if (fence.stream == nullptr) return;
  hotjit::Check(api, is_entry != 0 ? hotjit::Open(api, fence, can_learn_stream != 0)
                                   : CloseFence(api, fence));
}

[[gnu::weak]] void HotjitDropInFenceEveryDevice(const HotjitDropIn* module, int is_entry,
                                                int can_learn_stream) {
  const GpuApi& api = ApiOf(*module);
  int count = 0;
  if (api.GetDeviceCount(&count) != 0) return;
  for (int device = 0; device < count; ++device) {
    const Fence fence{device, hotjit::CallerStream(*module, device)};
    if (fence.stream == nullptr) continue;
    const auto open = [&] { return hotjit::Open(api, fence, can_learn_stream != 0); };
    hotjit::Check(api, is_entry != 0 ? OnDevice(api, device, open) : CloseFence(api, fence));
  }
}
