#ifndef HOTJIT_PYTHON_ERRORS_H_
#define HOTJIT_PYTHON_ERRORS_H_

#include <hotjit/compile_error.h>
#include <nanobind/nanobind.h>

#include <string>
#include <string_view>
#include <vector>

namespace hotjit::python {

namespace nb = nanobind;

// A list whose items have a type in the generated _core.pyi.
template <class Item>
using List = nb::typed<nb::list, Item>;

// Sets the Python exception that stands for the C++ exception being handled.
void RaiseCurrentException();
// The message of the C++ exception being handled.
std::string DescribeCurrentException();
nb::object ToException(const CompileError& error);
// Defines set_compile_error_factory and is_load_error.
void DefineErrors(nb::module_& module);

// Takes a new reference from the C API, and throws the pending Python exception for a null one.
nb::object Own(PyObject* object);

// These give null for an item that is not there. Another thread may change the dict or the list, so
// the reference is a new one.
nb::object FindInDict(nb::handle dict, const char* key);
nb::object FindInListOrTuple(nb::handle sequence, Py_ssize_t index);

// For a name that is used on every call. Never keep it in a function's static: its initialiser
// would hold a lock while Python may pause the thread, and a second thread would deadlock on that.
nb::object Interned(const char* name);

// Bytes that are not UTF-8 survive the trip both ways, as surrogates.
nb::str ToStr(std::string_view bytes);
std::string ToBytes(nb::handle str_or_bytes);
List<nb::str> ToList(const std::vector<std::string>& texts);
std::vector<std::string> ToStrings(nb::handle list);
// For messages, where such bytes become escapes.
nb::str ToPrintable(std::string_view bytes);

// For def_prop_ro. `Self` is for a member of a base class.
template <class Self = void, class Class>
auto Text(std::string Class::* member) {
  return [member](const std::conditional_t<std::is_void_v<Self>, Class, Self>& self) {
    return ToStr(self.*member);
  };
}

// "None" or "a value of type 'list'", for "expected ..., got ...".
std::string DescribeObject(nb::handle object);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_ERRORS_H_
