#ifndef HOTJIT_PYTHON_FUNCTION_H_
#define HOTJIT_PYTHON_FUNCTION_H_

#include <vector>

#include "python/src/arguments.h"
#include "python/src/callable.h"
#include "python/src/warnings.h"

namespace hotjit::python {

struct Function {
  Callable callable;
  const Export* target;
  std::vector<nb::object> keywords;
  bool releases_gil;
  // Its callbacks may run on other threads, which must be able to take the GIL.
  bool takes_callback;
  mutable CallWarnings warnings;
};

// Surrounds the C++ function itself, and not the conversion of its arguments and its result.
class CallWatcher {
 public:
  virtual ~CallWatcher() = default;
  virtual void Before(const Call& call) = 0;
  virtual void After() = 0;

  Effects effects;  // filled in by the time of Before
};

// As a vectorcall: it returns null with Python's exception set.
PyObject* Invoke(const Function& function, const LaunchConfig* launch, PyObject* const* given,
                 size_t positional, PyObject* names, CallWatcher* watcher = nullptr);

// Each one's name, and its default as C++.
List<nb::typed<nb::tuple, nb::str, nb::str>> ListParameters(
    const std::vector<Parameter>& parameters);

List<Type> ListTypes(const std::vector<Parameter>& parameters);

// Defines Export, which describes a function, and Function, which calls it.
void DefineFunctionTypes(nb::module_& module);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_FUNCTION_H_
