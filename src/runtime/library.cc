#include "src/runtime/library.h"

#include <dlfcn.h>
#include <hotjit/error.h>

#include <algorithm>
#include <map>
#include <memory>
#include <ranges>

#include "src/runtime/gpu_runtime.h"
#include "src/runtime/process_mutex.h"

namespace hotjit {
namespace {

// Made as the library loads, since a fork could come while a thread is making it.
[[maybe_unused]] const void* const kMadeEarly = &ProcessMutex();

void* RequireSymbol(void* handle, const std::string& name) {
  void* address = dlsym(handle, name.c_str());
  if (address == nullptr) throw Error(Error::Kind::kRuntime, dlerror());
  return address;
}

// A target that leaves a feature out, as "gfx90a" does xnack, runs with it on or off.
bool RunsOn(std::string_view target, const std::string& arch) {
  if (target.find("generic") != std::string_view::npos) return true;
  for (const auto part : std::views::split(target, ':')) {
    const std::string wanted = ":" + std::string(part.begin(), part.end()) + ":";
    if ((":" + arch + ":").find(wanted) == std::string::npos) return false;
  }
  return true;
}

}  // namespace

Library::Library(void* handle, Interface interface, const GpuRuntime* gpu_runtime)
    : interface_(std::move(interface)), gpu_runtime_(gpu_runtime) {
  for (Binding& binding : std::exchange(interface_.bindings, {})) {
    const auto wrapper = reinterpret_cast<HotjitWrapper>(RequireSymbol(handle, binding.wrapper));
    exports_.push_back({std::move(binding.signature), wrapper, this});
  }
  if (interface_.stream_mode == StreamMode::kRedirect) {
    // A module that never names a stream has no switch.
    if (void* slot = dlsym(handle, kRedirectSwitch)) {
      __atomic_store_n(static_cast<const void**>(slot), gpu_runtime, __ATOMIC_RELAXED);
    }
  }
}

const Library& Library::Load(const std::string& path, Interface interface,
                             const std::vector<std::string>& gpu_runtime_paths) {
  const GpuRuntime* gpu_runtime = interface.gpu_runtime.empty()
                                      ? nullptr
                                      : &GpuRuntime::Open(interface.gpu_runtime, gpu_runtime_paths);
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw Error(Error::Kind::kRuntime, std::string("cannot load the module: ") + dlerror());
  }
  std::unique_ptr<Library> library(new Library(handle, std::move(interface), gpu_runtime));

  const std::lock_guard lock(ProcessMutex());
  static auto* const kLoaded = new std::map<void*, std::unique_ptr<Library>>;
  return *kLoaded->try_emplace(handle, std::move(library)).first->second;
}

std::string Library::DescribeMismatch(DLDevice device) const {
  std::string text = "The module was built for";
  for (const std::string& target : interface_.targets) text += " " + target;
  const std::string arch = gpu_runtime_->ArchOf(device.device_id);
  return text + ", and " + ToString(device) + " is " +
         (arch.empty() ? "another kind of GPU" : arch);
}

void Library::RequireCodeFor(DLDevice device) const {
  const uint64_t bit = device.device_id < 64 ? uint64_t{1} << device.device_id : 0;
  if ((checked_devices_.load(std::memory_order_relaxed) & bit) != 0) return;
  const std::string arch = gpu_runtime_->ArchOf(device.device_id);
  const auto runs = [&](const std::string& target) { return RunsOn(target, arch); };
  if (!arch.empty() && !interface_.targets.empty() &&
      std::ranges::none_of(interface_.targets, runs)) {
    throw Error(Error::Kind::kRuntime,
                "there is no code for this GPU. " + DescribeMismatch(device));
  }
  checked_devices_ |= bit;
}

const Export& Library::Find(const std::string& name) const {
  for (const Export& candidate : exports_) {
    if (candidate.signature.name == name) return candidate;
  }
  if (const auto reason = interface_.unbound.find(name); reason != interface_.unbound.end()) {
    throw Error(Error::Kind::kValue, "'" + name + "' is not exported: " + reason->second);
  }
  std::string names;
  for (const Export& known : exports_) names += (names.empty() ? "" : ", ") + known.signature.name;
  throw Error(Error::Kind::kValue, "the module has no function '" + name + "'; it exports " +
                                       (names.empty() ? "nothing" : names));
}

}  // namespace hotjit
