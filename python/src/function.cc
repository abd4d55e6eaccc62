#include "python/src/function.h"

#include <cxxabi.h>
#include <hotjit/arguments.h>
#include <hotjit/function.h>

#include <optional>
#include <vector>

#include "python/src/arguments.h"
#include "python/src/gil.h"
#include "python/src/results.h"
#include "python/src/warnings.h"

namespace hotjit::python {
namespace {

// Python calls it through a built-in function object, the kind that the interpreter calls fastest.
struct Function {
  const Export* target;
  std::vector<nb::object> keywords;
  std::string doc;
  bool releases_gil;
  mutable CallWarnings warnings;
  PyMethodDef definition = {};
  PyMethodDef launch_definition = {};
};

struct Launcher {
  nb::object function;
  nb::object subscript;  // keeps the stream object alive
  LaunchConfig config;
};

[[noreturn]] void RefuseCall(const Function& function, const std::string& problem) {
  const Signature& signature = function.target->signature;
  throw Error(Error::Kind::kType,
              signature.name + "() " + problem + "; it is '" + ToString(signature) + "'");
}

// Puts each argument at its parameter's position, and null where a default applies.
std::vector<PyObject*> MatchArguments(const Function& function, PyObject* const* given,
                                      size_t positional, PyObject* names) {
  const std::vector<Parameter>& parameters = function.target->signature.parameters;
  if (positional > parameters.size()) {
    RefuseCall(function, "takes " + std::to_string(parameters.size()) + " arguments, got " +
                             std::to_string(positional));
  }
  std::vector<PyObject*> matched(given, given + positional);
  matched.resize(parameters.size());
  for (Py_ssize_t k = 0; names != nullptr && k < PyTuple_GET_SIZE(names); ++k) {
    const nb::handle name = PyTuple_GET_ITEM(names, k);
    size_t index = 0;
    while (index < parameters.size() && !function.keywords[index].equal(name)) ++index;
    if (index == parameters.size())
      RefuseCall(function, "has no parameter '" + ToBytes(name) + "'");
    if (matched[index] != nullptr)
      RefuseCall(function, "got two values for '" + ToBytes(name) + "'");
    matched[index] = given[positional + k];
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (matched[i] != nullptr || !parameters[i].default_value.empty()) continue;
    const size_t count = positional + (names == nullptr ? 0 : PyTuple_GET_SIZE(names));
    RefuseCall(function, "is missing argument '" + parameters[i].name + "': it takes " +
                             std::to_string(parameters.size()) + " arguments, got " +
                             std::to_string(count));
  }
  return matched;
}

PyObject* Invoke(const Function& function, const LaunchConfig* launch, PyObject* const* given,
                 size_t positional, PyObject* names) try {
  const Signature& signature = function.target->signature;
  const size_t count = signature.parameters.size();
  std::vector<PyObject*> matched;
  if (positional != count || names != nullptr) {
    matched = MatchArguments(function, given, positional, names);
    given = matched.data();
  }

  PythonCaller caller;
  Call call(*function.target, &caller, launch);
  Arguments arguments(call, caller);
  HotjitValue* values = call.NewValues(count);
  for (size_t i = 0; i < count; ++i) {
    if (given[i] == nullptr) {
      values[i].size = HOTJIT_OMITTED;
    } else {
      arguments.Convert(i, given[i], values[i]);
    }
  }
  call.Enter();
  arguments.Finish();
  function.warnings.CheckPointers(arguments);

  HotjitValue result;
  try {
    std::optional<WithoutGil> without_gil;
    if (function.releases_gil) without_gil.emplace();
    result = call.Invoke(values);
  } catch (const abi::__forced_unwind&) {
    SleepForever();
  } catch (...) {
    arguments.torch().BumpVersions();
    throw;
  }
  arguments.torch().BumpVersions();
  arguments.PinKeptTensors();
  FinishPostponedReleases();
  nb::object returned = ResultToPython(signature.result, result, call, caller);
  function.warnings.CheckResult(arguments, returned);
  return returned.release().ptr();
} catch (const abi::__forced_unwind&) {
  SleepForever();
} catch (...) {
  RaiseCurrentException();
  return nullptr;
}

PyObject* CallFunction(PyObject* self, PyObject* const* given, Py_ssize_t positional,
                       PyObject* names) {
  const Function& function = *nb::inst_ptr<Function>(self);
  if (function.target->signature.is_kernel) {
    const char* name = function.target->signature.name.c_str();
    return PyErr_Format(PyExc_TypeError, "%s is a kernel; launch it as %s[grid, block](...)", name,
                        name);
  }
  return Invoke(function, nullptr, given, positional, names);
}

PyObject* CallLauncher(PyObject* self, PyObject* const* given, Py_ssize_t positional,
                       PyObject* names) {
  const Launcher& launcher = *nb::inst_ptr<Launcher>(self);
  return Invoke(*nb::inst_ptr<Function>(launcher.function), &launcher.config, given, positional,
                names);
}

PyMethodDef Define(const Function& function, decltype(&CallFunction) entry) {
  return {function.target->signature.name.c_str(),
          reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(entry)),
          METH_FASTCALL | METH_KEYWORDS, function.doc.c_str()};
}

void Initialize(Function* self, const Export& target, const List<nb::str>& keywords,
                const nb::str& doc, bool releases_gil) {
  new (self) Function{&target, {}, ToBytes(doc), releases_gil, CallWarnings(target)};
  for (const nb::handle keyword : keywords) self->keywords.push_back(nb::borrow(keyword));
  self->definition = Define(*self, CallFunction);
  self->launch_definition = Define(*self, CallLauncher);
}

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

nb::object Configure(nb::pointer_and_handle<Function> self, nb::handle subscript) {
  const std::string& name = self.p->target->signature.name;
  const size_t size = PyTuple_Check(subscript.ptr()) ? nb::len(subscript) : 1;
  if (size < 2 || size > 4) {
    throw Error(Error::Kind::kType,
                "launch it as " + name + "[grid, block, shared_bytes=0, stream=None](...)");
  }
  Launcher launcher{nb::borrow(self.h), nb::borrow(subscript), {}};
  const char* part = "grid";
  try {
    launcher.config.grid = ToDim3(subscript[0]);
    part = "block";
    launcher.config.block = ToDim3(subscript[1]);
    part = "shared_bytes";
    if (size > 2) launcher.config.shared_bytes = ToCount(subscript[2]);
    part = "stream";
    if (size > 3 && !subscript[3].is_none()) launcher.config.stream = ToStream(subscript[3]);
  } catch (const Error& error) {
    throw Error(error.kind(), name + "[...]: " + part + ": " + error.what());
  }
  return Own(PyCFunction_New(&self.p->launch_definition, nb::cast(std::move(launcher)).ptr()));
}

List<nb::typed<nb::tuple, nb::str, nb::str>> ParametersOf(const Export& target) {
  nb::list parameters;
  for (const Parameter& parameter : target.signature.parameters) {
    parameters.append(nb::make_tuple(ToStr(parameter.name), ToPrintable(parameter.default_value)));
  }
  return parameters;
}

}  // namespace

void DefineFunctionTypes(nb::module_& module) {
  nb::class_<Export>(module, "Export")
      .def_prop_ro("is_kernel", [](const Export& self) { return self.signature.is_kernel; })
      .def_prop_ro("declaration",
                   [](const Export& self) { return ToPrintable(ToString(self.signature)); })
      .def_prop_ro("parameters", ParametersOf);
  const nb::class_<Launcher> launcher(module, "Launcher");
  nb::class_<Function>(module, "Function")
      .def("__init__", Initialize)
      .def(
          "builtin",
          [](nb::pointer_and_handle<Function> self) {
            return Own(PyCFunction_New(&self.p->definition, self.h.ptr()));
          },
          nb::sig("def builtin(self) -> collections.abc.Callable[..., typing.Any]"))
      .def(
          "configure", Configure, nb::arg("subscript").none(),
          nb::sig("def configure(self, subscript: object) -> collections.abc.Callable[..., None]"));
}

}  // namespace hotjit::python
