#include "python/src/errors.h"

#include <hotjit/error.h>

#include <system_error>

#include "python/src/gil.h"

namespace hotjit::python {
namespace {

// Users see a LoadError as a plain RuntimeError. This attribute tells the package which it was.
constexpr const char* kLoadErrorMark = "_is_load_error";

// The package sets it once, as it is imported, and it is never released.
nb::handle& CompileErrorFactory() {
  static nb::handle factory;
  return factory;
}

nb::str Decode(std::string_view bytes, const char* on_error) {
  return nb::steal<nb::str>(
      Own(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), on_error)).release());
}

void Raise(PyObject* type, std::string_view message) {
  PyErr_SetObject(type, ToPrintable(message).ptr());
}

PyObject* ExceptionFor(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::kType:
      return PyExc_TypeError;
    case Error::Kind::kValue:
      return PyExc_ValueError;
    case Error::Kind::kOverflow:
      return PyExc_OverflowError;
    case Error::Kind::kIndex:
      return PyExc_IndexError;
    case Error::Kind::kRuntime:
      break;
  }
  return PyExc_RuntimeError;
}

void Raise(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void RaiseLoadError(const LoadError& error) {
  const nb::object exception = CallPython(PyExc_RuntimeError, ToPrintable(error.what()));
  exception.attr(kLoadErrorMark) = true;
  Raise(exception);
}

void RaiseSystemError(const std::system_error& error) {
  if (error.code().default_error_condition().category() != std::generic_category()) {
    return Raise(PyExc_RuntimeError, error.what());
  }
  // OSError picks FileNotFoundError and its siblings by the number.
  PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), ToStr(error.what())).ptr());
}

void Translate() {
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const CompileError& error) {
    Raise(ToException(error));
  } catch (const LoadError& error) {
    RaiseLoadError(error);
  } catch (const Error& error) {
    Raise(ExceptionFor(error.kind()), error.what());
  } catch (const std::bad_alloc& error) {
    Raise(PyExc_MemoryError, error.what());
  } catch (const std::invalid_argument& error) {
    Raise(PyExc_ValueError, error.what());
  } catch (const std::domain_error& error) {
    Raise(PyExc_ValueError, error.what());
  } catch (const std::out_of_range& error) {
    Raise(PyExc_IndexError, error.what());
  } catch (const std::overflow_error& error) {
    Raise(PyExc_OverflowError, error.what());
  } catch (const std::system_error& error) {
    RaiseSystemError(error);
  } catch (...) {
    Raise(PyExc_RuntimeError, DescribeCurrentException());
  }
}

}  // namespace

std::string DescribeCurrentException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const char* message) {
    return message == nullptr ? "" : message;
  } catch (const std::string& message) {
    return message;
  } catch (...) {
    return "a C++ exception that is no std::exception was thrown";
  }
}

void RaiseCurrentException() {
  try {
    Translate();
  } catch (nb::python_error& while_translating) {
    while_translating.restore();
  }
}

nb::object ToException(const CompileError& error) {
  nb::list diagnostics;
  for (const Diagnostic& diagnostic : error.diagnostics()) {
    diagnostics.append(nb::make_tuple(ToStr(diagnostic.file), diagnostic.line, diagnostic.column,
                                      ToPrintable(diagnostic.message)));
  }
  return CallPython(CompileErrorFactory(), ToPrintable(error.what()), diagnostics,
                    ToPrintable(error.log()));
}

void DefineErrors(nb::module_& module) {
  module.def(
      "set_compile_error_factory",
      [](nb::callable factory) { CompileErrorFactory() = factory.release(); },
      "`factory` takes a message, a list of (file, line, column, message) and the log.");
  module.def(
      "is_load_error", [](nb::handle error) { return nb::hasattr(error, kLoadErrorMark); },
      "Whether `error` says that a module was built or found, and did not load.");
}

nb::object Own(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

nb::object FindInDict(nb::handle dict, const char* key) {
#ifdef Py_GIL_DISABLED
  PyObject* value = nullptr;
  if (PyDict_GetItemStringRef(dict.ptr(), key, &value) < 0) PyErr_Clear();
  return nb::steal(value);
#else
  return nb::borrow(PyDict_GetItemString(dict.ptr(), key));
#endif
}

nb::object FindInListOrTuple(nb::handle sequence, Py_ssize_t index) {
  const nb::ft_object_guard locked(sequence);
  if (index < 0 || index >= PySequence_Fast_GET_SIZE(sequence.ptr())) return {};
  return nb::borrow(PySequence_Fast_GET_ITEM(sequence.ptr(), index));
}

nb::object Interned(const char* name) { return Own(PyUnicode_InternFromString(name)); }

nb::str ToStr(std::string_view bytes) { return Decode(bytes, "surrogateescape"); }

nb::str ToPrintable(std::string_view bytes) { return Decode(bytes, "backslashreplace"); }

std::string ToBytes(nb::handle str_or_bytes) {
  const nb::object bytes =
      PyBytes_Check(str_or_bytes.ptr())
          ? nb::borrow(str_or_bytes)
          : Own(PyUnicode_AsEncodedString(str_or_bytes.ptr(), "utf-8", "surrogateescape"));
  return {PyBytes_AS_STRING(bytes.ptr()), static_cast<size_t>(PyBytes_GET_SIZE(bytes.ptr()))};
}

List<nb::str> ToList(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(ToStr(text));
  return list;
}

std::vector<std::string> ToStrings(nb::handle list) {
  std::vector<std::string> texts;
  for (const nb::handle item : list) texts.push_back(ToBytes(item));
  return texts;
}

std::string DescribeObject(nb::handle object) {
  return object.is_none() ? "None"
                          : std::string("a value of type '") + Py_TYPE(object.ptr())->tp_name + "'";
}

}  // namespace hotjit::python
