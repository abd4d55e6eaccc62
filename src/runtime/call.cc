#include <hotjit/call.h>
#include <hotjit/error.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <set>

#include "src/runtime/gpu_runtime.h"
#include "src/runtime/launch_advice.h"
#include "src/runtime/library.h"
#include "src/support/process_mutex.h"
#include "src/runtime/stream_table.h"
#include "src/runtime/thread_launches.h"

namespace hotjit {
namespace {

thread_local Call* current_call = nullptr;

Call& CallOf(HotjitCall* handle) { return *reinterpret_cast<Call*>(handle); }

std::string DescribeLaunchFailure(const Call& call, int status) {
  const Library& library = *call.target().library;
  std::string message = library.gpu_runtime()->TakeError(status);
  if (status != kErrorNoKernelImage || !call.device()) return message;
  return message + ". " + library.DescribeMismatch(*call.device());
}

bool CanLearnStream(const Export& target) {
  return target.library->interface().reads_stream_table ||
         std::ranges::any_of(target.signature.parameters, [](const Parameter& parameter) {
           return parameter.type.kind == Type::Kind::kStream;
         });
}

void WarnOnceOfLostCapture(const Export& target) {
  const std::lock_guard lock(ProcessMutex());
  static auto* const kWarned = new std::set<const Export*>;
  if (!kWarned->insert(&target).second) return;
  std::fprintf(stderr,
               "hotjit: warning: %s() runs during a graph capture, but its module calls GPU "
               "libraries and never asks for the caller's stream. Their work is not captured.\n",
               target.signature.name.c_str());
}

}  // namespace

Call::~Call() {
  if (current_ != nullptr) *current_ = outer_;
  for (const HotjitValue* kept = kept_tensors_; kept != nullptr;
       kept = static_cast<const HotjitValue*>(kept[1].pointer)) {
    auto* tensor = static_cast<HotjitTensorObject*>(kept[0].pointer);
    if (__atomic_sub_fetch(&tensor->references, 1, __ATOMIC_ACQ_REL) == 0) {
      HotjitDestroyTensor(tensor);
    }
  }
  const GpuRuntime* runtime = target_.library->gpu_runtime();
  if (previous_device_ && runtime->CurrentDevice() != previous_device_)
    runtime->TrySetDevice(*previous_device_);
}

Call* Call::Current() { return current_call; }

HotjitValue* Call::SpillValues(size_t count) { return spilled_values_.emplace_back(count).data(); }

HotjitTensorObject* Call::Keep(const Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  HotjitValue* kept = NewValues(2);
  kept[0].pointer = tensor.object();
  kept[1].pointer = std::exchange(kept_tensors_, kept);
  __atomic_fetch_add(&tensor.object()->references, 1, __ATOMIC_RELAXED);
  return tensor.object();
}

void Call::SeeDevice(DLDevice device) {
  const std::optional<DLDeviceType> gpu_type = GpuTypeOf(device);
  if (gpu_type) device.device_type = *gpu_type;
  const bool is_pinned = device.device_type == kDLCUDAHost || device.device_type == kDLROCMHost;
  if (launch_ != nullptr && !is_pinned) {
    const DLDeviceType wanted = target_.library->gpu_runtime()->device_type();
    if (gpu_type != wanted) {
      throw Error(Error::Kind::kValue, std::string("expected a tensor on a ") +
                                           (wanted == kDLCUDA ? "CUDA" : "ROCm") +
                                           " GPU, got one on " + ToString(device));
    }
    if (device_ && *device_ != device) {
      throw Error(Error::Kind::kValue, "expected a tensor on " + ToString(*device_) +
                                           " like those before it, got one on " + ToString(device));
    }
  }
  if (gpu_type && !device_) device_ = device;
}

void Call::PickStream() {
  std::optional<void*> chosen = launch_ == nullptr ? std::nullopt : launch_->stream;
  if (!chosen) chosen = ChosenStream(*device_);
  // Programs on ROCm torch call their GPUs "cuda".
  const DLDevice cuda_alias{kDLCUDA, device_->device_id};
  const bool is_rocm = device_->device_type == kDLROCM;
  if (!chosen && is_rocm) chosen = ChosenStream(cuda_alias);

  stream_was_chosen_ = chosen.has_value();
  if (chosen) {
    stream_ = *chosen;
  } else if (caller_ != nullptr) {
    stream_ = caller_->CurrentStream(*device_);
  }
  guard_.emplace(stream_, *device_);
  if (is_rocm) cuda_alias_guard_.emplace(stream_, cuda_alias);
}

void Call::Enter() {
  if (const GpuRuntime* runtime = target_.library->gpu_runtime()) {
    const std::optional<int> current = runtime->CurrentDevice();
    if (!device_) {
      device_ = DLDevice{runtime->device_type(), current.value_or(0)};
    } else if (current && device_->device_type == runtime->device_type()) {
      if (device_->device_id != *current) runtime->SetDevice(device_->device_id);
      previous_device_ = current;
    }
    if (runtime->device_type() == kDLROCM && device_->device_type == kDLROCM) {
      target_.library->RequireCodeFor(*device_);
    }
  } else if (const Interface& interface = target_.library->interface();
             !device_ && caller_ != nullptr &&
             (interface.reads_stream_table || interface.has_foreign_code)) {
    // Asking costs more than a small call does, so it is left out where nothing could tell.
    device_ = caller_->AmbientGpu();
  }
  if (device_) PickStream();
  current_ = &current_call;
  outer_ = std::exchange(*current_, this);
}

void Call::RunFenced(const HotjitValue* arguments, HotjitValue* result) {
  const GpuRuntime& runtime = *target_.library->gpu_runtime();
  if (runtime.IsCapturing(stream_)) {
    target_.wrapper(handle(), arguments, result);
    if (used_default_stream_) {
      throw Error(Error::Kind::kRuntime,
                  target_.signature.name +
                      "() used stream 0 during a graph capture, so that work is not in the graph. "
                      "Its module calls GPU code that cannot be redirected; pass it the stream "
                      "from TVMFFIEnvGetCurrentStream explicitly");
    }
    if (!CanLearnStream(target_)) WarnOnceOfLostCapture(target_);
    return;
  }
  const int device = device_->device_id;
  runtime.Order(device, stream_, nullptr);
  try {
    target_.wrapper(handle(), arguments, result);
  } catch (...) {
    // What was queued before the error still uses the caller's tensors.
    runtime.Order(device, nullptr, stream_);
    throw;
  }
  runtime.Order(device, nullptr, stream_);
}

HotjitValue Call::Invoke(const HotjitValue* arguments) {
  HotjitValue result{};
  const Library& library = *target_.library;
  try {
    if (stream_ != nullptr && launch_ == nullptr &&
        library.interface().stream_mode == StreamMode::kFence &&
        device_->device_type == library.gpu_runtime()->device_type()) {
      RunFenced(arguments, &result);
    } else {
      target_.wrapper(handle(), arguments, &result);
    }
  } catch (...) {
    // Or the next call would be blamed for it.
    if (failed_thread_launches != 0)
      TakeFailedThreadLaunch(reinterpret_cast<const void*>(target_.wrapper));
    throw;
  }
  if (library.gpu_runtime() != nullptr) RaiseFailedLaunch();
  return result;
}

void Call::RaiseFailedLaunch() {
  FailedLaunch failure = failed_launch_.was_peeked ? FailedLaunch() : failed_launch_;
  if (failed_thread_launches.load(std::memory_order_relaxed) != 0) {
    const FailedLaunch elsewhere =
        TakeFailedThreadLaunch(reinterpret_cast<const void*>(target_.wrapper));
    if (failure.status == 0) failure = elsewhere;
  }
  if (failure.status == 0) return;
  const std::string kernel = failure.kernel == nullptr || *failure.kernel == '\0'
                                 ? ""
                                 : std::string(" of ") + failure.kernel;
  throw Error(Error::Kind::kRuntime,
              target_.signature.name + "(): a launch" + kernel +
                  " failed: " + DescribeLaunchFailure(*this, failure.status));
}

// The parts of abi.h that reach into a Call.
struct CallHooks {
  static void Launch(const Call& call, const void* kernel, void** arguments) {
    const LaunchConfig& config = *call.launch_;
    if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
    void* stream = TVMFFIEnvGetCurrentStream(call.device_->device_type, call.device_->device_id);
    const GpuRuntime& runtime = *call.target_.library->gpu_runtime();
    if (const int status = runtime.Launch(kernel, config, arguments, stream)) {
      throw Error(Error::Kind::kRuntime, "cannot launch " + call.target_.signature.name + ": " +
                                             DescribeLaunchFailure(call, status));
    }
  }
  static void NoteDefaultStream(Call& call) { call.used_default_stream_ = true; }
  static FailedLaunch& FailedLaunchOf(Call& call) { return call.failed_launch_; }
};

}  // namespace hotjit

using hotjit::Call;
using hotjit::CallHooks;
using hotjit::CallOf;
using hotjit::GpuRuntime;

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
  // Missing code is raised whatever the source does about it, since hotjit chose the targets.
  const bool is_ours = status == hotjit::kErrorNoKernelImage;
  if (status == 0 || (is_unseen == 0 && !is_ours)) return;
  Call* call = Call::Current();
  if (call == nullptr || call->target().library->gpu_runtime() == nullptr) {
    if (kernel != nullptr) hotjit::NoteFailedThreadLaunch({status, kernel});
    return;
  }
  hotjit::FailedLaunch& first = CallHooks::FailedLaunchOf(*call);
  if (first.status == 0 || first.was_peeked || (is_ours && first.status != status))
    first = {status, kernel};
}

int HotjitNoteLastError(int status, int is_cleared) {
  hotjit::ForgetLaunchesOfThisThread();
  Call* call = Call::Current();
  if (call == nullptr) return status;
  hotjit::FailedLaunch& failure = CallHooks::FailedLaunchOf(*call);
  // Another call may have cleared the runtime's own record. Before ROCm 7, each one does.
  if (status == 0) status = failure.status;
  if (failure.status == hotjit::kErrorNoKernelImage) return status;
  failure.was_peeked = true;
  if (is_cleared != 0) failure = {};
  return status;
}

void HotjitNoteLaunchStatus(int status) { HotjitNoteLaunch(status, nullptr, /*is_unseen=*/0); }

// A blocking copy or memset was queued on `stream`. These wait where the original would have.
int HotjitFinishCopy(void* runtime, void* stream, int kind) {
  constexpr int kDeviceToDevice = 3;
  return kind == kDeviceToDevice ? 0 : static_cast<GpuRuntime*>(runtime)->Synchronize(stream);
}

int HotjitFinishMemset(void* runtime, void* stream, const void* target) {
  const auto& gpu = *static_cast<GpuRuntime*>(runtime);
  return target == nullptr || gpu.HostCanReach(target) ? gpu.Synchronize(stream) : 0;
}

int HotjitCurrentDevice(void* runtime) {
  return static_cast<GpuRuntime*>(runtime)->CurrentDevice().value_or(0);
}
