// Included before the sources of hotjit.torch.
#ifndef HOTJIT_PRELUDE_TORCH_H_
#define HOTJIT_PRELUDE_TORCH_H_

// torch includes a part of Thrust. By default Thrust and CUB put the GPU targets into the names of
// their namespaces. Without that, one precompiled header serves every set of targets.
#define THRUST_DISABLE_ABI_NAMESPACE
#define THRUST_IGNORE_ABI_NAMESPACE_ERROR
#define CUB_DISABLE_NAMESPACE_MAGIC
#define CUB_IGNORE_NAMESPACE_MAGIC_ERROR

#include <torch/extension.h>

// torch's loader adds the vendor's headers to every GPU source. Most such sources also include the
// c10 and ATen headers below, so those are precompiled too.
#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#elif defined(__CUDACC__)
#include <cuda.h>
#include <cuda_runtime.h>
#if __has_include(<c10/cuda/impl/cuda_cmake_macros.h>)
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>
#if __has_include(<cublas_v2.h>) && __has_include(<cusparse.h>) && __has_include(<cusolverDn.h>)
#include <ATen/cuda/CUDAContext.h>
#endif
#endif
#endif

// Nothing calls these. They instantiate the binding templates for common signatures inside the
// precompiled header, so that each module need not.
namespace hotjit_prelude {

template <class Result, class... Parameters>
void Bind(pybind11::module_& module) {
  Result (*function)(Parameters...) = nullptr;
  module.def("", torch::wrap_pybind_function(*function), static_cast<const char*>(""));
}

inline torch::Tensor MakeTypicalTensors(torch::Tensor x) {
  return torch::empty_like(x) + torch::zeros_like(x) + torch::empty({1, 1}, x.options()) +
         torch::zeros({1, 1}, x.options());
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

// The compiler builds this text once, into an object of binding code that every module links.
#ifndef HOTJIT_TYPICAL_SOURCE
#define HOTJIT_TYPICAL_SOURCE \
  PYBIND11_MODULE(typical, module) { hotjit_prelude::BindTypicalFunctions(module); }
#endif

#endif  // HOTJIT_PRELUDE_TORCH_H_
