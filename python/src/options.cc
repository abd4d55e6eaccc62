#include "python/src/options.h"

#include "python/src/gil.h"
#include "python/src/log_relay.h"
#include "src/jit/request/option_fields.h"

namespace hotjit::python {
namespace {

void Read(nb::handle value, bool& field) { field = nb::cast<bool>(value); }
void Read(nb::handle value, std::string& field) { field = ToBytes(value); }
void Read(nb::handle value, std::vector<std::string>& field) { field = ToStrings(value); }
void Read(nb::handle /*value*/, std::function<void()>& /*field*/) {}

// A field that the dict lacks keeps its default.
template <HasFields Struct>
void Read(nb::handle dict, Struct& fields) {
  ForEachField(fields, [&](const char* name, auto& field) {
    if (PyObject* value = PyDict_GetItemString(dict.ptr(), name)) Read(value, field);
  });
}

// Null for a field that no argument of hotjit.load_inline could set.
PyTypeObject* TypeFor(bool /*field*/) { return &PyBool_Type; }
PyTypeObject* TypeFor(const std::string& /*field*/) { return &PyUnicode_Type; }
PyTypeObject* TypeFor(const std::vector<std::string>& /*field*/) { return &PyList_Type; }
PyTypeObject* TypeFor(const std::function<void()>& /*field*/) { return nullptr; }
PyTypeObject* TypeFor(const Dialect& /*field*/) { return nullptr; }

nb::dict OptionTypes() {
  nb::dict types;
  const CompileOptions options;
  ForEachField(options, [&](const char* name, const auto& field) {
    if (PyTypeObject* type = TypeFor(field)) types[name] = nb::handle(type);
  });
  return types;
}

}  // namespace

CompileOptions ToOptions(const nb::dict& values) {
  CompileOptions options;
  Read(values, options);
  options.check_interrupt = CheckSignals;
  return options;
}

void DefineOptions(nb::module_& module) {
  module.def("option_types", OptionTypes, nb::sig("def option_types() -> dict[str, type]"));
}

void CheckSignals() {
  const WithGil gil;
  LogRelay::Deliver();
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

}  // namespace hotjit::python
