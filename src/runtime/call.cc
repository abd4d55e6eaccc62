#include <hotjit/call.h>
#include <hotjit/error.h>

#include <algorithm>
#include <cstdio>
#include <set>

#include "src/runtime/gpu/failures.h"
#include "src/runtime/gpu/streams.h"
#include "src/runtime/gpu/vendors.h"
#include "src/runtime/gpu_runtime.h"
#include "src/runtime/library.h"
#include "src/runtime/stream_table.h"
#include "src/runtime/thread_launches.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

thread_local Call* current_call = nullptr;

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
  for (const KeptTensor* kept = kept_tensors_; kept != nullptr; kept = kept->next) {
    if (__atomic_sub_fetch(&kept->tensor->references, 1, __ATOMIC_ACQ_REL) == 0) {
      HotjitDestroyTensor(kept->tensor);
    }
  }
  if (!previous_device_) return;
  const GpuApi& api = target_.library->gpu_runtime()->api();
  if (CurrentDevice(api) != previous_device_) api.SetDevice(*previous_device_);
}

Call* Call::Current() { return current_call; }

HotjitValue* Call::SpillValues(size_t count) { return spilled_values_.emplace_back(count).data(); }

char* Call::NewBytes(size_t size, size_t alignment) {
  size_t room = size + (alignment > alignof(HotjitValue) ? alignment : 0);
  void* bytes = NewValues(room / sizeof(HotjitValue) + 1);
  return static_cast<char*>(std::align(alignment, size, bytes, room));
}

HotjitTensorObject* Call::Keep(const Tensor& tensor) {
  if (!tensor.defined()) return nullptr;
  kept_tensors_ = New(KeptTensor{tensor.object(), kept_tensors_});
  __atomic_fetch_add(&tensor.object()->references, 1, __ATOMIC_RELAXED);
  return tensor.object();
}

void Call::SeeDevice(DLDevice device) {
  const std::optional<DLDeviceType> gpu_type = GpuTypeOf(device);
  if (gpu_type) device.device_type = *gpu_type;
  if (launch_ != nullptr && !IsPinnedMemory(device.device_type)) {
    const GpuVendor& vendor = target_.library->gpu_runtime()->vendor();
    if (gpu_type != vendor.device_type) {
      throw Error(Error::Kind::kValue, std::string("expected a tensor on a ") + vendor.name +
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
  // Caller::AmbientGpu may name a device of no known vendor.
  const GpuVendor* vendor = FindVendor(device_->device_type);
  std::optional<void*> chosen = launch_ == nullptr ? std::nullopt : launch_->stream;
  if (!chosen) {
    chosen = vendor == nullptr ? ChosenStream(*device_)
                               : StreamInTable(*vendor, device_->device_id, ChosenStream);
  }
  stream_was_chosen_ = chosen.has_value();
  if (chosen) {
    stream_ = *chosen;
  } else if (caller_ != nullptr) {
    stream_ = caller_->CurrentStream(*device_);
  }
  guard_.emplace(stream_, *device_);
  if (vendor != nullptr && vendor->alias_type)
    alias_guard_.emplace(stream_, DLDevice{*vendor->alias_type, device_->device_id});
}

void Call::Enter() {
  if (const GpuRuntime* runtime = target_.library->gpu_runtime()) {
    const std::optional<int> current = CurrentDevice(runtime->api());
    if (!device_) {
      device_ = DLDevice{runtime->device_type(), current.value_or(0)};
    } else if (current && device_->device_type == runtime->device_type()) {
      if (device_->device_id != *current) runtime->SetDevice(device_->device_id);
      previous_device_ = current;
    }
    if (runtime->vendor().has_code_for != nullptr &&
        device_->device_type == runtime->device_type()) {
      target_.library->RequireCodeFor(device_->device_id);
    }
  } else if (const Interface& interface = target_.library->interface();
             !device_ && caller_ != nullptr &&
             (interface.reads_stream_table || interface.has_foreign_code)) {
    // Asking the caller costs more than a small call does. So a host-only module asks only if it
    // could notice the stream: it reads the table, or links code that might.
    device_ = caller_->AmbientGpu();
  }
  if (device_) PickStream();
  current_ = &current_call;
  outer_ = std::exchange(*current_, this);
}

void Call::RunFenced(const HotjitValue* arguments, HotjitValue* result) {
  const GpuRuntime& runtime = *target_.library->gpu_runtime();
  const Fence fence{device_->device_id, stream_};
  const FenceOpening opening = OpenFence(runtime.api(), fence);
  runtime.Check(opening.status, kCannotOrderStreams);
  try {
    target_.wrapper(handle(), arguments, result);
  } catch (...) {
    runtime.Check(CloseFence(runtime.api(), fence), kCannotOrderStreams);
    throw;
  }
  runtime.Check(CloseFence(runtime.api(), fence), kCannotOrderStreams);
  if (!opening.is_capturing) return;
  if (used_default_stream_) {
    throw Error(Error::Kind::kRuntime,
                target_.signature.name +
                    "() used stream 0 during a graph capture, so that work is not in the graph. "
                    "Its module calls GPU code that cannot be redirected; pass it the stream "
                    "from TVMFFIEnvGetCurrentStream explicitly");
  }
  if (!CanLearnStream(target_)) WarnOnceOfLostCapture(target_);
}

HotjitValue Call::Invoke(const HotjitValue* arguments) {
  HotjitValue result{};
  arguments_ = arguments;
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
    // Drop any launch that failed on the module's own threads, or the next call would raise it.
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
  const std::string problem = target_.library->TakeLaunchError(failure.status, device_->device_id);
  throw Error(Error::Kind::kRuntime,
              target_.signature.name + "(): " + DescribeFailedLaunch(failure.kernel, problem));
}

}  // namespace hotjit
