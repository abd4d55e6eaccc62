#include "python/src/launch.h"

#include <hotjit/error.h>
#include <hotjit/function.h>

#include "python/src/scalars.h"

namespace hotjit::python {
namespace {

uint32_t ToCount(nb::handle object) {
  static const Type& kCount = *new Type(detail::Describe<uint32_t>());
  return static_cast<uint32_t>(ToInteger(kCount, object));
}

Dim3 ToDim3(nb::handle object) {
  if (!PyTuple_Check(object.ptr()) && !PyList_Check(object.ptr())) return {ToCount(object)};
  const size_t size = nb::len(object);
  if (size < 1 || size > 3) {
    throw Error(Error::Kind::kValue, "expected one to three sizes, got " + std::to_string(size));
  }
  return {ToCount(object[0]), size > 1 ? ToCount(object[1]) : 1, size > 2 ? ToCount(object[2]) : 1};
}

}  // namespace

Launcher MakeLauncher(nb::handle kernel, const std::string& name, nb::handle subscript,
                      bool cooperative, nb::handle cluster) {
  const size_t size = PyTuple_Check(subscript.ptr()) ? nb::len(subscript) : 1;
  if (size < 2 || size > 4) {
    throw Error(Error::Kind::kType,
                "launch it as " + name + "[grid, block, shared_bytes=0, stream=None](...)");
  }
  Launcher launcher{nb::borrow(kernel), nb::borrow(subscript), {}};
  const char* part = "grid";
  try {
    launcher.config.grid = ToDim3(subscript[0]);
    part = "block";
    launcher.config.block = ToDim3(subscript[1]);
    part = "shared_bytes";
    if (size > 2) launcher.config.shared_bytes = ToCount(subscript[2]);
    part = "stream";
    if (size > 3 && !subscript[3].is_none()) launcher.config.stream = ToStream(subscript[3]);
    part = "cluster";
    if (!cluster.is_none()) launcher.config.cluster = ToDim3(cluster);
  } catch (const Error& error) {
    throw Error(error.kind(), name + "[...]: " + part + ": " + error.what());
  }
  launcher.config.cooperative = cooperative;
  return launcher;
}

PyObject* RefuseToCallKernel(const std::string& name) {
  return PyErr_Format(PyExc_TypeError, "%s is a kernel; launch it as %s[grid, block](...)",
                      name.c_str(), name.c_str());
}

}  // namespace hotjit::python
