// The functions of <hotjit/abi.h> that a module calls while it runs.
#include <hotjit/abi.h>
#include <hotjit/call.h>
#include <hotjit/error.h>

#include <algorithm>
#include <cstring>

#include "src/runtime/gpu/streams.h"
#include "src/runtime/gpu_runtime.h"
#include "src/runtime/library.h"
#include "src/runtime/thread_launches.h"

namespace hotjit {
namespace {

Call& CallOf(HotjitCall* handle) { return *reinterpret_cast<Call*>(handle); }

const GpuApi& ApiOf(const void* runtime) { return static_cast<const GpuRuntime*>(runtime)->api(); }

void CheckCluster(const LaunchConfig& config, const GpuVendor& vendor, const std::string& kernel) {
  const auto refuse = [&](const std::string& reason) {
    throw Error(Error::Kind::kValue, "cannot launch " + kernel + ": " + reason);
  };
  if (vendor.launch_clusters == nullptr) refuse(vendor.name + std::string(" has no clusters"));
  const auto divides = [](uint32_t part, uint32_t whole) { return part != 0 && whole % part == 0; };
  const Dim3 grid = config.grid;
  const Dim3 cluster = *config.cluster;
  if (divides(cluster.x, grid.x) && divides(cluster.y, grid.y) && divides(cluster.z, grid.z))
    return;
  refuse("the grid " + ToString(Shape({grid.x, grid.y, grid.z})) +
         " is no multiple of the cluster " + ToString(Shape({cluster.x, cluster.y, cluster.z})));
}

}  // namespace

// What the hooks need of a Call's private state.
struct CallHooks {
  static void Launch(const Call& call, const void* kernel, void** arguments) {
    const LaunchConfig& config = *call.launch_;
    if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
    void* stream = TVMFFIEnvGetCurrentStream(call.device_->device_type, call.device_->device_id);
    const GpuRuntime& runtime = *call.target_.library->gpu_runtime();
    if (config.cluster) CheckCluster(config, runtime.vendor(), call.target_.signature.name);
    if (const int status = runtime.Launch(kernel, config, arguments, stream)) {
      throw Error(Error::Kind::kRuntime,
                  "cannot launch " + call.target_.signature.name + ": " +
                      call.target_.library->TakeLaunchError(status, call.device_->device_id));
    }
  }
  static void NoteDefaultStream(Call& call) { call.used_default_stream_ = true; }
  static FailedLaunch& FailedLaunchOf(Call& call) { return call.failed_launch_; }
};

}  // namespace hotjit

using hotjit::ApiOf;
using hotjit::Call;
using hotjit::CallHooks;
using hotjit::CallOf;

HotjitValue* HotjitStoreList(HotjitCall* call, HotjitValue* slot, int64_t size) {
  HotjitValue* items = CallOf(call).NewValues(static_cast<size_t>(size));
  slot->pointer = items;
  slot->size = size;
  return items;
}

void HotjitStoreString(HotjitCall* call, HotjitValue* slot, const char* text, int64_t size) {
  *slot = {};
  if (size < 0 && text == nullptr) return;
  const size_t length = size < 0 ? std::strlen(text) : static_cast<size_t>(size);
  // The storage is zeroed and one byte longer at least, so the copy ends in a NUL.
  slot->pointer = CallOf(call).NewValues(length / sizeof(HotjitValue) + 1);
  slot->size = static_cast<int64_t>(length);
  std::copy_n(text, length, static_cast<char*>(slot->pointer));
}

void HotjitStoreBytes(HotjitCall* call, HotjitValue* slot, const void* bytes, int64_t size,
                      int64_t alignment) {
  slot->pointer = std::memcpy(CallOf(call).NewBytes(size, alignment), bytes, size);
  slot->size = 0;
}

void HotjitStoreTensor(HotjitCall* call, HotjitValue* slot, HotjitTensorObject* tensor) {
  slot->pointer = CallOf(call).Keep(hotjit::Tensor(tensor));
}

void HotjitLaunch(HotjitCall* call, const void* kernel, void** arguments) {
  CallHooks::Launch(CallOf(call), kernel, arguments);
}

void HotjitNoteDefaultStream() {
  if (Call* call = Call::Current()) CallHooks::NoteDefaultStream(*call);
}

void HotjitNoteLaunch(int status, const char* kernel, int is_unseen) {
  // A lack of code for the GPU is raised even if the source handles it: hotjit chose the targets.
  const bool lacks_code = status == hotjit::kErrorNoKernelImage;
  if (status == 0 || (is_unseen == 0 && !lacks_code)) return;
  Call* call = Call::Current();
  if (call == nullptr || call->target().library->gpu_runtime() == nullptr) {
    if (kernel != nullptr) hotjit::NoteFailedThreadLaunch({status, kernel});
    return;
  }
  hotjit::FailedLaunch& first = CallHooks::FailedLaunchOf(*call);
  if (first.status == 0 || first.was_peeked || (lacks_code && first.status != status))
    first = {status, kernel};
}

int HotjitNoteLastError(int status, int is_cleared) {
  hotjit::ForgetLaunchesOfThisThread();
  Call* call = Call::Current();
  if (call == nullptr) return status;
  hotjit::FailedLaunch& failure = CallHooks::FailedLaunchOf(*call);
  // The runtime may have forgotten the failed launch: some clear their last error at every call
  // that succeeds.
  if (status == 0) status = failure.status;
  if (failure.status == hotjit::kErrorNoKernelImage) return status;
  failure.was_peeked = true;
  if (is_cleared != 0) failure = {};
  return status;
}

void HotjitNoteLaunchStatus(int status) { HotjitNoteLaunch(status, nullptr, /*is_unseen=*/0); }

int HotjitFinishCopy(void* runtime, void* stream, int kind) {
  return hotjit::FinishCopy(ApiOf(runtime), stream, kind);
}

int HotjitFinishMemset(void* runtime, void* stream, const void* target) {
  return hotjit::FinishMemset(ApiOf(runtime), stream, target);
}

int HotjitCurrentDevice(void* runtime) {
  return hotjit::CurrentDevice(ApiOf(runtime)).value_or(-1);
}
