#ifndef HOTJIT_PYTHON_CALLABLE_H_
#define HOTJIT_PYTHON_CALLABLE_H_

#include <string>

#include "python/src/launch.h"

namespace hotjit::python {

// What a function and a template share. Python calls each through a built-in function object, the
// kind that the interpreter calls fastest.
struct Callable {
  std::string name;
  std::string doc;
  bool is_kernel;
  nb::object module;  // what pickle is to find it in, by its name; None for a method
  PyMethodDef definition = {};
  PyMethodDef launch_definition = {};
};

// `Self` has a Callable named `callable`, and its `__init__` must pass that here.
// `kInvoke(self, launch, given, positional, names)` calls it.
template <class Self, auto kInvoke>
void FillDefinitions(Callable& callable) {
  using Entry = PyObject* (*)(PyObject*, PyObject* const*, Py_ssize_t, PyObject*);
  static constexpr Entry kCall = [](PyObject* object, PyObject* const* given, Py_ssize_t positional,
                                    PyObject* names) {
    Self& self = *nb::inst_ptr<Self>(object);
    return self.callable.is_kernel ? RefuseToCallKernel(self.callable.name)
                                   : kInvoke(self, nullptr, given, positional, names);
  };
  static constexpr Entry kLaunch = [](PyObject* object, PyObject* const* given,
                                      Py_ssize_t positional, PyObject* names) {
    const Launcher& launcher = *nb::inst_ptr<Launcher>(object);
    return kInvoke(*nb::inst_ptr<Self>(launcher.kernel), &launcher.config, given, positional,
                   names);
  };
  const auto define = [&](Entry entry) -> PyMethodDef {
    return {callable.name.c_str(), reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(entry)),
            METH_FASTCALL | METH_KEYWORDS, callable.doc.c_str()};
  };
  callable.definition = define(kCall);
  callable.launch_definition = define(kLaunch);
}

template <class Self>
nb::class_<Self> DefineCallable(nb::module_& module, const char* name) {
  static constexpr auto kConfigure = [](nb::pointer_and_handle<Self> self, nb::handle subscript,
                                        bool cooperative, nb::handle cluster) {
    Callable& callable = self.p->callable;
    const nb::object launcher =
        nb::cast(MakeLauncher(self.h, callable.name, subscript, cooperative, cluster));
    return Own(PyCFunction_New(&callable.launch_definition, launcher.ptr()));
  };
  nb::class_<Self> type(module, name);
  type.def(
          "builtin",
          [](nb::pointer_and_handle<Self> self) {
            return Own(PyCFunction_New(&self.p->callable.definition, self.h.ptr()));
          },
          nb::sig("def builtin(self) -> collections.abc.Callable[..., typing.Any]"))
      .def(
          "configure",
          [](nb::pointer_and_handle<Self> self, nb::handle subscript) {
            return kConfigure(self, subscript, false, nb::none());
          },
          nb::arg("subscript").none(),
          nb::sig("def configure(self, subscript: object) -> collections.abc.Callable[..., None]"))
      .def("configure_fully", kConfigure, nb::arg(), nb::arg(), nb::arg().none(),
           nb::sig("def configure_fully(self, subscript: object, cooperative: bool, cluster: "
                   "object, /) -> collections.abc.Callable[..., None]"))
      .def_prop_ro("name", [](const Self& self) { return ToStr(self.callable.name); })
      .def_prop_ro("is_kernel", [](const Self& self) { return self.callable.is_kernel; })
      .def_prop_ro(
          "module", [](const Self& self) { return self.callable.module; },
          nb::sig("def module(self) -> typing.Any"))
      // A built-in function is pickled as the attribute of that name of its `__self__`.
      .def("__reduce__", [](const Self& self) {
        if (self.callable.module.is_none())
          throw nb::type_error("cannot pickle a method of a C++ object");
        return self.callable.module.attr("reduce_functions")();
      });
  return type;
}

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_CALLABLE_H_
