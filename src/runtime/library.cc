#include "src/runtime/library.h"

#include <dlfcn.h>
#include <hotjit/error.h>

#include <algorithm>
#include <map>
#include <memory>

#include "src/runtime/gpu/failures.h"
#include "src/runtime/gpu_runtime.h"
#include "src/runtime/shared_object.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

// Makes the mutex while libhotjit loads. If a thread made it on first use, a fork at that moment
// would leave the child waiting for ever on the half-initialised static.
[[maybe_unused]] const void* const kMadeEarly = &ProcessMutex();

void* RequireSymbol(void* handle, const std::string& name) {
  void* address = dlsym(handle, name.c_str());
  if (address == nullptr) throw Error(Error::Kind::kRuntime, dlerror());
  return address;
}

}  // namespace

Library::Library(void* handle, Interface interface, const GpuRuntime* gpu_runtime)
    : interface_(std::move(interface)), gpu_runtime_(gpu_runtime) {
  for (const std::string& target : interface_.targets)
    targets_ += (targets_.empty() ? "" : " ") + target;
  for (Binding& binding : std::exchange(interface_.bindings, {})) {
    const auto wrapper = reinterpret_cast<HotjitWrapper>(RequireSymbol(handle, binding.wrapper));
    const bool is_host_only = gpu_runtime == nullptr && !interface_.has_foreign_code;
    const std::string& owner = binding.signature.method_of;
    if (owner.empty()) symbols_.push_back(std::move(binding.symbol));
    std::vector<Export>& list = owner.empty() ? exports_ : methods_[owner].bound;
    list.push_back({std::move(binding.signature), wrapper, this,
                    gpu_runtime != nullptr && binding.may_launch, is_host_only,
                    !interface_.lacks_lasting_pointers});
  }
  for (auto& [owner, reasons] : interface_.unbound_methods)
    methods_[owner].left_out = std::move(reasons);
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
  void* handle = OpenSharedObject(path);
  if (handle == nullptr) {
    const std::string problem = dlerror();
    if (const std::string limit = ExplainIfOutOfMappings(); !limit.empty())
      throw LoadRefused(problem + limit);
    throw LoadError(problem);
  }
  std::unique_ptr<Library> library(new Library(handle, std::move(interface), gpu_runtime));

  const std::lock_guard lock(ProcessMutex());
  static auto* const kLoaded = new std::map<void*, std::unique_ptr<Library>>;
  return *kLoaded->try_emplace(handle, std::move(library)).first->second;
}

std::string Library::TakeLaunchError(int status, int device) const {
  gpu_runtime_->api().GetLastError();
  return DescribeLaunchStatus(gpu_runtime_->api(), status, targets_, device);
}

void Library::RequireCodeFor(int device) const {
  if (const std::optional<std::string> problem =
          FindMissingCode(gpu_runtime_->api(), targets_.c_str(), device, checked_devices_)) {
    throw Error(Error::Kind::kRuntime, *problem);
  }
}

const Methods& Library::MethodsOf(const std::string& name) const {
  static const Methods& kNone = *new Methods;
  const auto found = methods_.find(name);
  return found == methods_.end() ? kNone : found->second;
}

const Methods& MethodsOf(const Export& function, const std::string& name) {
  return function.library->MethodsOf(name);
}

const Export* Library::FindSymbol(const std::string& symbol) const {
  const auto found = std::ranges::find(symbols_, symbol);
  return found == symbols_.end() ? nullptr : &exports_[found - symbols_.begin()];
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
  for (const Template& known : interface_.templates) {
    if (!known.is_exported) continue;
    if (known.name == name)
      throw Error(
          Error::Kind::kValue,
          "'" + name + "' is a template; name an instantiation, as in '" + name + "<float>'");
    names += (names.empty() ? "" : ", ") + known.name;
  }
  throw Error(Error::Kind::kValue, "the module has no function '" + name + "'; it exports " +
                                       (names.empty() ? "nothing" : names));
}

}  // namespace hotjit
