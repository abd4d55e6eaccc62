#ifndef HOTJIT_PYTHON_ERRORS_H_
#define HOTJIT_PYTHON_ERRORS_H_

#include <hotjit/compile_error.h>
#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

namespace hotjit::python {

namespace nb = nanobind;

// Sets the Python exception that stands for the C++ exception being handled.
void RaiseCurrentException();
nb::object ToException(const CompileError& error);

// Takes a new reference from the C API, and throws the pending Python exception for a null one.
nb::object Own(PyObject* object);

// Bytes that are not UTF-8 survive the trip both ways, as surrogates.
nb::object ToStr(std::string_view bytes);
std::string ToBytes(nb::handle str_or_bytes);
nb::list ToList(const std::vector<std::string>& texts);
std::vector<std::string> ToStrings(nb::handle list);
// For messages, where such bytes become escapes.
nb::object ToPrintable(std::string_view bytes);

// "None" or "a value of type 'list'", for "expected ..., got ...".
std::string DescribeObject(nb::handle object);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_ERRORS_H_
