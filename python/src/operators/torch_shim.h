// torch's stable C interface, found with dlsym. It has no way to ask whether autograd or a mode
// wants a call, so a few of torch's C++ functions are here too.
#ifndef HOTJIT_PYTHON_OPERATORS_TORCH_SHIM_H_
#define HOTJIT_PYTHON_OPERATORS_TORCH_SHIM_H_

#include <hotjit/call.h>

#include <memory>

#include "python/src/errors.h"

namespace hotjit::python {

// One argument or result on torch's stack. A tensor is the address of an at::Tensor.
using Word = uint64_t;
using BoxedKernel = void (*)(Word* stack, uint64_t inputs, uint64_t outputs);

struct TorchShim {
  using Status = int32_t;

  // Throws Error with torch's message if a call failed.
  void Check(Status status) const;
  // These throw Error for one that the other side does not have.
  DLDataType DTypeFrom(int32_t number) const;
  int32_t NumberOf(DLDataType dtype) const;
  DLDevice DeviceFrom(int32_t type, int32_t index) const;
  // A new handle. It needs the GIL, as the next two do.
  Word TensorFromPython(nb::handle tensor) const;
  nb::object DTypeToPython(int32_t number) const;
  nb::object DeviceToPython(int32_t type, int32_t index) const;
  bool passes_symbols() const { return library_impl_v2 != nullptr; }
  // Whether nothing but its backend has a part in a call with this tensor: no gradient, subclass,
  // transform or lazy bit.
  bool IsPlain(Word tensor) const;
  // Whether this thread is under a mode, a transform or a tracer.
  bool IsIntercepted() const;

  // Each has the name of torch's own, less its prefix.
  Status (*library_init_impl)(const char*, const char*, const char*, uint32_t, void**);
  Status (*library_impl)(void*, const char*, BoxedKernel, uint64_t);
  Status (*delete_library_object)(void*);
  bool (*grad_mode_is_enabled)();
  Status (*is_defined)(Word, bool*);
  Status (*get_layout)(Word, int32_t*);
  Status (*get_data_ptr)(Word, void**);
  Status (*get_dim)(Word, int64_t*);
  Status (*get_sizes)(Word, int64_t**);
  Status (*get_strides)(Word, int64_t**);
  Status (*get_dtype)(Word, int32_t*);
  Status (*get_device_type)(Word, int32_t*);
  Status (*get_device_index)(Word, int32_t*);
  Status (*get_current_device_index)(int32_t*);
  Status (*get_current_cuda_stream)(int32_t, void**);  // null in a build for CPUs
  Status (*empty_strided)(int64_t, const int64_t*, const int64_t*, int32_t, int32_t, int32_t,
                          Word*);
  Status (*create_tensor_from_blob)(void*, int64_t, const int64_t*, const int64_t*, int64_t,
                                    int32_t, int32_t, int32_t, Word*);
  Status (*new_uninitialized_tensor)(Word*);
  Status (*new_tensor_handle)(Word, Word*);
  Status (*copy_)(Word, Word, int32_t);
  Status (*delete_tensor_object)(Word);
  Status (*new_list_reserve_size)(size_t, Word*);
  Status (*list_size)(Word, size_t*);
  Status (*list_get_item)(Word, size_t, Word*);
  Status (*list_push_back)(Word, Word);
  Status (*delete_list)(Word);
  Status (*string_length)(Word, size_t*);
  Status (*string_c_str)(Word, const char**);
  Status (*delete_string)(Word);

  // These are null before torch 2.13, whose boxes for optionals come from `new`.
  const char* (*exception_get_what_without_backtrace)();
  Status (*new_stable_ivalue)(Word**);
  Status (*delete_stable_ivalue)(Word*);
  // And these before 2.16, which turns each SymInt into an integer.
  Status (*library_impl_v2)(void*, const char*, BoxedKernel, uint64_t, uint64_t);
  Status (*symint_guard_int)(Word, const char*, int64_t, int64_t*);
  Status (*decref_symint)(Word);

  // These are C++'s.
  bool (*is_inference)(Word tensor);
  PyObject* (*tensor_to_pyobject)(Word tensor);
  bool (*requires_grad)(const void* tensor_impl);
  Word (*forward_grad)(const void* tensor_impl, uint64_t level, Word tensor);
  void (*bump_version)(Word tensor);
  PyObject* (*symint_to_pyobject)(const Word* number, uint8_t policy, PyObject* parent);

  void* c10;
  size_t keys_word;  // which word of a c10::TensorImpl has its dispatch keys
  uint64_t plain_keys;
  int32_t cpu, cuda, meta, strided;  // torch's numbers
  DLDeviceType gpu_type;
  std::vector<DLDataType> dtypes;  // by torch's number
};

// Returns false if torch lacks any of it. `example` is a tensor, and `example_keys` its dispatch
// keys. `dtypes` has the names of torch's dtypes.
bool FindTorchShim(nb::handle example, uint64_t example_keys, uint64_t plain_keys, bool is_rocm,
                   const nb::list& dtypes);
// Only after that has returned true.
const TorchShim& Shim();

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TORCH_SHIM_H_
