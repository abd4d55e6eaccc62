#include "python/src/tensor_object.h"

#include <hotjit/stream.h>

namespace hotjit::python {
namespace {

struct TensorObject {
  Tensor tensor;
  void* stream;
};

constexpr const char* kVersionedName = "dltensor_versioned";
constexpr const char* kLegacyName = "dltensor";

// A consumer renames the capsule when it takes the tensor over.
template <class Managed>
nb::object MakeCapsule(Managed* managed) {
  static constexpr const char* kName =
      std::is_same_v<Managed, DLManagedTensor> ? kLegacyName : kVersionedName;
  return Own(PyCapsule_New(managed, kName, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kName) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, kName));
    unused->deleter(unused);
  }));
}

nb::typed<nb::tuple, int, int> DeviceOf(const TensorObject& self) {
  return nb::make_tuple(static_cast<int>(self.tensor.device().device_type),
                        self.tensor.device().device_id);
}

nb::object ToCapsule(const TensorObject& self, nb::handle stream, nb::handle max_version,
                     nb::handle device, nb::handle copy) {
  if (copy.ptr() == Py_True || (!device.is_none() && !device.equal(DeviceOf(self)))) {
    throw nb::buffer_error("a hotjit.Tensor cannot be copied or moved to another device");
  }
  // None is the default stream, and so is 1 on CUDA. -1 asks for no ordering.
  const intptr_t consumer = stream.is_none() ? 0 : nb::cast<intptr_t>(stream);
  if (consumer != -1) {
    OrderStreams(self.tensor.device(), self.stream,
                 reinterpret_cast<void*>(consumer == 1 ? 0 : consumer));
  }
  if (!max_version.is_none() && nb::cast<int>(max_version[0]) >= 1)
    return MakeCapsule(self.tensor.ToDLPack());
  if (self.tensor.is_read_only()) throw nb::buffer_error("a read-only tensor needs DLPack 1.0");
  return MakeCapsule(new DLManagedTensor{self.tensor.object()->view, new Tensor(self.tensor),
                                         [](DLManagedTensor* managed) {
                                           delete static_cast<Tensor*>(managed->manager_ctx);
                                           delete managed;
                                         }});
}

nb::typed<nb::tuple, int, nb::ellipsis> ShapeOf(const TensorObject& self) {
  nb::list sizes;
  for (const int64_t size : self.tensor.shape()) sizes.append(size);
  return nb::tuple(sizes);
}

}  // namespace

void DefineTensorType(nb::module_& module) {
  const auto optional = [](const char* name) { return nb::arg(name).none() = nb::none(); };
  nb::class_<TensorObject>(module, "Tensor",
                           "A result that belongs to no library. Pass it to any from_dlpack.")
      .def("__dlpack__", ToCapsule, nb::kw_only(), optional("stream"), optional("max_version"),
           optional("dl_device"), optional("copy"),
           nb::sig("def __dlpack__(self, *, stream: int | None = None, "
                   "max_version: tuple[int, int] | None = None, "
                   "dl_device: tuple[int, int] | None = None, copy: bool | None = None) "
                   "-> typing.Any"))
      .def("__dlpack_device__", DeviceOf)
      .def_prop_ro("shape", ShapeOf)
      .def_prop_ro("dtype",
                   [](const TensorObject& self) { return ToStr(ToString(self.tensor.dtype())); })
      .def_prop_ro("device",
                   [](const TensorObject& self) { return ToStr(ToString(self.tensor.device())); })
      .def("__repr__", [](nb::handle self) {
        return nb::str("hotjit.Tensor(shape={0.shape}, dtype={0.dtype!r}, device={0.device!r})")
            .format(self);
      });
}

nb::object WrapTensor(const Tensor& tensor, void* stream) {
  return nb::cast(TensorObject{tensor, stream});
}

}  // namespace hotjit::python
