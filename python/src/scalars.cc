#include "python/src/scalars.h"

#include <hotjit/arguments.h>
#include <hotjit/function.h>

#include <cstring>

#include "python/src/producer.h"

namespace hotjit::python {
namespace {

// A tensor with one element can convert to a number, but that would wait for its GPU. So no tensor
// counts as a scalar.
bool IsScalar(nb::handle object) {
  return !PyUnicode_Check(object.ptr()) && !PyBytes_Check(object.ptr()) &&
         Producer::Of(object) == nullptr;
}

// Python refuses to turn a very long integer into text, so such a one is described by its size.
std::string DescribeInteger(nb::handle number) {
  const size_t bits = nb::cast<size_t>(number.attr("bit_length")());
  return bits > 256 ? "an integer of " + std::to_string(bits) + " bits" : ToBytes(nb::str(number));
}

}  // namespace

void Refuse(const Type& type, nb::handle object) { ThrowWrongType(type, DescribeObject(object)); }

bool ToBool(const Type& type, nb::handle object) {
  if (PyBool_Check(object.ptr())) return object.ptr() == Py_True;
  if (std::string_view(Py_TYPE(object.ptr())->tp_name).starts_with("numpy.bool")) {
    return PyObject_IsTrue(object.ptr()) == 1;
  }
  if (PyIndex_Check(object.ptr()) == 0 || !IsScalar(object)) Refuse(type, object);
  const nb::object number = Own(PyNumber_Index(object.ptr()));
  if (!number.equal(nb::int_(0)) && !number.equal(nb::int_(1)))
    ThrowOutOfRange(type, DescribeInteger(number));
  return number.equal(nb::int_(1));
}

double ToReal(const Type& type, nb::handle object) {
  if (PyFloat_Check(object.ptr())) return CheckedReal(type, PyFloat_AS_DOUBLE(object.ptr()));
  const bool is_real = PyLong_Check(object.ptr()) ||
                       (nb::hasattr(object, "__float__") && IsScalar(object) &&
                        std::strstr(Py_TYPE(object.ptr())->tp_name, "complex") == nullptr);
  if (!is_real) Refuse(type, object);
  const double value = PyFloat_AsDouble(object.ptr());
  if (value == -1 && PyErr_Occurred() != nullptr) {
    if (!PyLong_Check(object.ptr())) throw nb::python_error();
    PyErr_Clear();
    ThrowOutOfRange(type, DescribeInteger(object));
  }
  return CheckedReal(type, value);
}

std::optional<void*> ToAddress(nb::handle object) {
  static const Type& kAddress = *new Type(detail::Describe<uint64_t>());
  const nb::object number =
      PyLong_CheckExact(object.ptr()) ? nb::borrow(object) : Libraries().attr("address_of")(object);
  if (number.is_none()) return std::nullopt;
  return reinterpret_cast<void*>(ToInteger(kAddress, number));
}

std::string NameOf(const Type& type, nb::handle object, const char* helper) {
  const nb::object name =
      PyUnicode_Check(object.ptr()) ? nb::borrow(object) : Libraries().attr(helper)(object);
  if (name.is_none()) Refuse(type, object);
  return ToBytes(name);
}

int64_t ToInteger(const Type& type, nb::handle object) {
  nb::object converted;
  if (!PyLong_Check(object.ptr())) {
    if (PyIndex_Check(object.ptr()) == 0 || !IsScalar(object)) Refuse(type, object);
    converted = Own(PyNumber_Index(object.ptr()));
    object = converted;
  }
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
  if (overflow == 0) return CheckedInteger(type, value);
  const uint64_t large = PyLong_AsUnsignedLongLong(object.ptr());
  if (PyErr_Occurred() == nullptr) return CheckedUnsigned(type, large);
  PyErr_Clear();
  ThrowOutOfRange(type, DescribeInteger(object));
}

void* ToStream(nb::handle object) {
  const std::optional<void*> stream = ToAddress(object);
  if (!stream) Refuse(detail::Describe<CUstream_st*>(), object);
  return *stream;
}

}  // namespace hotjit::python
