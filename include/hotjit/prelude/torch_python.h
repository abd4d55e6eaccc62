// The second part of what the sources of hotjit.torch get: the means to bind functions for Python.
#ifndef HOTJIT_PRELUDE_TORCH_PYTHON_H_
#define HOTJIT_PRELUDE_TORCH_PYTHON_H_

#include <hotjit/prelude/torch.h>

// pybind11 needs all of Python's API.
#ifndef Py_LIMITED_API
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>

// Nothing calls these. They instantiate the binding templates for common signatures inside the
// precompiled header, so that each module need not.
namespace hotjit_prelude {

template <class Result, class... Parameters>
void Bind(pybind11::module_& module) {
  Result (*function)(Parameters...) = nullptr;
  module.def("", torch::wrap_pybind_function(*function), static_cast<const char*>(""));
}

inline void BindTypicalFunctions(pybind11::module_& module) {
  using torch::Tensor;
  module.def("", &MakeTypicalTensors, "");
  Bind<Tensor, Tensor>(module);
  Bind<Tensor, Tensor, Tensor>(module);
#ifndef __CUDACC__
  Bind<Tensor, Tensor, Tensor, Tensor>(module);
  Bind<void, const Tensor&, int, int64_t, float, double, bool>(module);
#endif
  TORCH_CHECK(module, "", 1);
}

}  // namespace hotjit_prelude

#undef HOTJIT_TYPICAL_SOURCE
#define HOTJIT_TYPICAL_SOURCE \
  PYBIND11_MODULE(typical, module) { hotjit_prelude::BindTypicalFunctions(module); }
#endif  // Py_LIMITED_API

#endif  // HOTJIT_PRELUDE_TORCH_PYTHON_H_
