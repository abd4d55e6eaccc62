#include "python/src/operators/torch_shim.h"

#include <dlfcn.h>
#include <hotjit/error.h>

#include <algorithm>

namespace hotjit::python {
namespace {

// Its first word is zero unless the thread has more dispatch keys switched on than by default.
constexpr const char* kThreadKeys = "_ZN3c104impl26raw_local_dispatch_key_setE";
// The keys are among these first words of a c10::TensorImpl.
constexpr size_t kWordsOfImpl = 24;

const TorchShim* found_shim = nullptr;

void* Loaded(const char* library) { return dlopen(library, RTLD_LAZY | RTLD_NOLOAD); }

const uint64_t* ImplOf(Word tensor) { return *reinterpret_cast<const uint64_t* const*>(tensor); }

bool FindFunctions(TorchShim& shim) {
  void* library = Loaded("libtorch_python.so");
  bool has_all = library != nullptr;
  const auto find = [&]<class Function>(Function*& function, const std::string& name) {
    function = has_all ? reinterpret_cast<Function*>(dlsym(library, name.c_str())) : nullptr;
    has_all = function != nullptr;
  };
#define HOTJIT_FIND(prefix, name) find(shim.name, #prefix "_" #name)
  HOTJIT_FIND(aoti_torch, library_init_impl);
  HOTJIT_FIND(torch, library_impl);
  HOTJIT_FIND(aoti_torch, delete_library_object);
  HOTJIT_FIND(aoti_torch, grad_mode_is_enabled);
  HOTJIT_FIND(aoti_torch, is_defined);
  HOTJIT_FIND(aoti_torch, get_layout);
  HOTJIT_FIND(aoti_torch, get_data_ptr);
  HOTJIT_FIND(aoti_torch, get_dim);
  HOTJIT_FIND(aoti_torch, get_sizes);
  HOTJIT_FIND(aoti_torch, get_strides);
  HOTJIT_FIND(aoti_torch, get_dtype);
  HOTJIT_FIND(aoti_torch, get_device_type);
  HOTJIT_FIND(aoti_torch, get_device_index);
  HOTJIT_FIND(aoti_torch, get_current_device_index);
  HOTJIT_FIND(aoti_torch, empty_strided);
  HOTJIT_FIND(aoti_torch, create_tensor_from_blob);
  HOTJIT_FIND(aoti_torch, new_uninitialized_tensor);
  HOTJIT_FIND(aoti_torch, new_tensor_handle);
  HOTJIT_FIND(aoti_torch, copy_);
  HOTJIT_FIND(aoti_torch, delete_tensor_object);
  HOTJIT_FIND(torch, new_list_reserve_size);
  HOTJIT_FIND(torch, list_size);
  HOTJIT_FIND(torch, list_get_item);
  HOTJIT_FIND(torch, list_push_back);
  HOTJIT_FIND(torch, delete_list);
  HOTJIT_FIND(torch, string_length);
  HOTJIT_FIND(torch, string_c_str);
  HOTJIT_FIND(torch, delete_string);
  find(shim.is_inference, "_ZN2at6native12is_inferenceERKNS_6TensorE");
  find(shim.tensor_to_pyobject, "_Z16THPVariable_WrapRKN2at10TensorBaseE");
  find(shim.requires_grad, "_ZNK3c1010TensorImpl13requires_gradEv");
  find(shim.forward_grad, "_ZNK3c1010TensorImpl8_fw_gradEmRKN2at10TensorBaseE");
  find(shim.bump_version, "_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE");
  find(shim.symint_to_pyobject,
       "_ZN8pybind116detail11type_casterIN3c106SymIntEvE4castERKS3_NS_19return_value_policyENS_"
       "6handleE");
  for (const auto& [number, name] : {std::pair(&shim.cpu, "aoti_torch_device_type_cpu"),
                                     std::pair(&shim.cuda, "aoti_torch_device_type_cuda"),
                                     std::pair(&shim.meta, "aoti_torch_device_type_meta"),
                                     std::pair(&shim.strided, "aoti_torch_layout_strided")}) {
    int32_t (*get)() = nullptr;
    find(get, name);
    if (has_all) *number = get();
  }
  shim.c10 = Loaded("libc10.so");
  if (!has_all || shim.c10 == nullptr || dlsym(shim.c10, kThreadKeys) == nullptr) return false;
  HOTJIT_FIND(torch, exception_get_what_without_backtrace);
  has_all = true;
  HOTJIT_FIND(torch, new_stable_ivalue);
  HOTJIT_FIND(torch, delete_stable_ivalue);
  has_all = true;
  HOTJIT_FIND(torch, symint_guard_int);
  HOTJIT_FIND(torch, decref_symint);
  HOTJIT_FIND(torch, library_impl_v2);
#undef HOTJIT_FIND
  has_all = true;
  library = Loaded(shim.gpu_type == kDLROCM ? "libtorch_hip.so" : "libtorch_cuda.so");
  if (library != nullptr) find(shim.get_current_cuda_stream, "aoti_torch_get_current_cuda_stream");
  return has_all;
}

void FindDTypes(TorchShim& shim, const nb::list& names) {
  void* library = Loaded("libtorch_cpu.so");
  for (const std::string& name : ToStrings(names)) {
    for (const char* prefix : {"aoti_torch_dtype_", "torch_dtype_"}) {
      auto* get = reinterpret_cast<int32_t (*)()>(dlsym(library, (prefix + name).c_str()));
      if (get == nullptr) continue;
      shim.dtypes.resize(std::max<size_t>(shim.dtypes.size(), get() + 1));
      shim.dtypes[get()] = ParseDType(name);
    }
  }
}

}  // namespace

bool FindTorchShim(nb::handle example, uint64_t example_keys, uint64_t plain_keys, bool is_rocm,
                   const nb::list& dtypes) {
  auto shim = std::make_unique<TorchShim>();
  shim->gpu_type = is_rocm ? kDLROCM : kDLCUDA;
  shim->plain_keys = plain_keys;
  if (!FindFunctions(*shim)) return false;
  const Word tensor = shim->TensorFromPython(example);
  const uint64_t* impl = ImplOf(tensor);
  shim->keys_word = std::find(impl, impl + kWordsOfImpl, example_keys) - impl;
  shim->delete_tensor_object(tensor);
  if (shim->keys_word == kWordsOfImpl) return false;
  FindDTypes(*shim, dtypes);
  found_shim = shim.release();
  return true;
}

const TorchShim& Shim() { return *found_shim; }

void TorchShim::Check(Status status) const {
  if (status == 0) return;
  throw Error(Error::Kind::kRuntime, exception_get_what_without_backtrace != nullptr
                                         ? exception_get_what_without_backtrace()
                                         : "a call of torch failed, and has logged why");
}

Word TorchShim::TensorFromPython(nb::handle tensor) const {
  const auto impl = nb::cast<uintptr_t>(tensor.attr("_cdata"));
  Word handle = 0;
  Check(new_tensor_handle(reinterpret_cast<Word>(&impl), &handle));
  return handle;
}

nb::object TorchShim::DTypeToPython(int32_t number) const {
  return nb::getattr(nb::module_::import_("torch"), ToString(DTypeFrom(number)).c_str());
}

nb::object TorchShim::DeviceToPython(int32_t type, int32_t index) const {
  const char* kind = type == cpu ? "cpu" : type == cuda ? "cuda" : type == meta ? "meta" : nullptr;
  if (kind == nullptr) DeviceFrom(type, index);
  const nb::object make = nb::module_::import_("torch").attr("device");
  return index < 0 ? make(kind) : make(kind, index);
}

DLDataType TorchShim::DTypeFrom(int32_t number) const {
  if (static_cast<size_t>(number) < dtypes.size() && dtypes[number].bits != 0)
    return dtypes[number];
  throw Error(Error::Kind::kType, "expected a dtype that DLPack has, got another");
}

int32_t TorchShim::NumberOf(DLDataType dtype) const {
  const auto found = std::ranges::find(dtypes, dtype);
  if (found != dtypes.end()) return static_cast<int32_t>(found - dtypes.begin());
  throw Error(Error::Kind::kType, "torch has no dtype " + ToString(dtype));
}

DLDevice TorchShim::DeviceFrom(int32_t type, int32_t index) const {
  if (type == cpu) return {kDLCPU, 0};
  if (type != cuda)
    throw Error(Error::Kind::kValue, "expected the CPU or a GPU, got another device");
  if (index < 0) Check(get_current_device_index(&index));
  return {gpu_type, index};
}

bool TorchShim::IsPlain(Word tensor) const {
  const uint64_t* impl = ImplOf(tensor);
  if ((impl[keys_word] & ~plain_keys) != 0 || (requires_grad(impl) && grad_mode_is_enabled()))
    return false;
  bool has_tangent = false;
  Check(is_defined(forward_grad(impl, 0, tensor), &has_tangent));
  return !has_tangent;
}

bool TorchShim::IsIntercepted() const {
  thread_local const auto* const kIncluded = static_cast<const uint64_t*>(dlsym(c10, kThreadKeys));
  return *kIncluded != 0;
}

}  // namespace hotjit::python
