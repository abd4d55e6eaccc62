#include "python/src/function.h"

#include <cxxabi.h>
#include <hotjit/arguments.h>
#include <hotjit/function.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "python/src/gil.h"
#include "python/src/results.h"

namespace hotjit::python {
namespace {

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

// Inlined, so that an ordinary call has no trace of the watcher.
[[gnu::always_inline]] inline PyObject* InvokeInline(const Function& function,
                                                     const LaunchConfig* launch,
                                                     PyObject* const* given, size_t positional,
                                                     PyObject* names, CallWatcher* watcher) try {
  const Signature& signature = function.target->signature;
  const size_t count = signature.parameters.size();
  std::vector<PyObject*> matched;
  if (positional != count || names != nullptr) {
    matched = MatchArguments(function, given, positional, names);
    given = matched.data();
  }

  PythonCaller caller(function.releases_gil);
  Call call(*function.target, &caller, launch);
  Arguments arguments(call, caller, watcher == nullptr ? nullptr : &watcher->effects);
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
    if (function.releases_gil || function.takes_callback) without_gil.emplace();
    if (watcher != nullptr) watcher->Before(call);
    result = call.Invoke(values);
    if (watcher != nullptr) watcher->After();
  } catch (const abi::__forced_unwind&) {
    SleepForever();
  } catch (...) {
    arguments.torch().BumpVersions();
    throw;
  }
  arguments.torch().BumpVersions();
  arguments.PinKeptTensors();
  FinishPostponedReleases();
  if (signature.result.kind == Type::Kind::kVoid) return nb::none().release().ptr();
  nb::object returned =
      ResultToPython(signature.result, result, {*function.target, caller, call.stream()});
  function.warnings.CheckResult(arguments, returned);
  return returned.release().ptr();
} catch (const abi::__forced_unwind&) {
  SleepForever();
} catch (...) {
  RaiseCurrentException();
  return nullptr;
}

PyObject* InvokeUnwatched(const Function& function, const LaunchConfig* launch,
                          PyObject* const* given, size_t positional, PyObject* names) {
  return InvokeInline(function, launch, given, positional, names, nullptr);
}

bool HoldsCallback(const Type& type) {
  return type.kind == Type::Kind::kCallback ||
         (type.is_container() && std::ranges::any_of(type.elements, HoldsCallback));
}

void Initialize(Function* self, const Export& target, const List<nb::str>& keywords,
                const nb::str& doc, bool releases_gil, nb::object module) {
  const Signature& signature = target.signature;
  const bool takes_callback =
      std::ranges::any_of(signature.parameters, HoldsCallback, &Parameter::type);
  new (self) Function{{signature.name, ToBytes(doc), signature.is_kernel, std::move(module)},
                      &target,
                      {},
                      releases_gil,
                      takes_callback,
                      CallWarnings(target)};
  FillDefinitions<Function, InvokeUnwatched>(self->callable);
  for (const nb::handle keyword : keywords) self->keywords.push_back(nb::borrow(keyword));
}

}  // namespace

PyObject* Invoke(const Function& function, const LaunchConfig* launch, PyObject* const* given,
                 size_t positional, PyObject* names, CallWatcher* watcher) {
  return InvokeInline(function, launch, given, positional, names, watcher);
}

List<nb::typed<nb::tuple, nb::str, nb::str>> ListParameters(
    const std::vector<Parameter>& parameters) {
  nb::list list;
  for (const Parameter& parameter : parameters)
    list.append(nb::make_tuple(ToStr(parameter.name), ToPrintable(parameter.default_value)));
  return list;
}

List<Type> ListTypes(const std::vector<Parameter>& parameters) {
  nb::list list;
  for (const Parameter& parameter : parameters) list.append(parameter.type);
  return list;
}

void DefineFunctionTypes(nb::module_& module) {
  nb::class_<Export>(module, "Export")
      .def_prop_ro("name", [](const Export& self) { return ToStr(self.signature.name); })
      .def_prop_ro("is_kernel", [](const Export& self) { return self.signature.is_kernel; })
      .def_prop_ro("declaration",
                   [](const Export& self) { return ToPrintable(ToString(self.signature)); })
      .def_prop_ro("parameters",
                   [](const Export& self) { return ListParameters(self.signature.parameters); })
      .def_prop_ro("types", [](const Export& self) { return ListTypes(self.signature.parameters); })
      .def_prop_ro("result", [](const Export& self) { return self.signature.result; })
      .def_prop_ro("has_shapes",
                   [](const Export& self) { return !self.signature.shapes.words.empty(); })
      .def_prop_ro("shapes_obstacle",
                   [](const Export& self) { return ToPrintable(self.signature.shapes.obstacle); });
  const nb::class_<Launcher> launcher(module, "Launcher");
  DefineCallable<Function>(module, "Function")
      .def("__init__", Initialize, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_prop_ro(
          "export", [](const Function& self) { return self.target; }, nb::rv_policy::reference);
}

}  // namespace hotjit::python
