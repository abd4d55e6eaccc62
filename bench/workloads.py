"""The sources that the loaders build, and how each is asked to."""

import importlib
import secrets
from collections.abc import Callable
from typing import Any

ARCH = "9.0"

_CPP = r"""
void add_one(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  TVM_FFI_ICHECK(x.ndim() == 1) << "x must be a vector";
  TVM_FFI_ICHECK_EQ(x.size(0), y.size(0)) << "x and y must have one size";
  const float* in = static_cast<const float*>(x.data_ptr());
  float* out = static_cast<float*>(y.data_ptr());
  for (int64_t i = 0, n = x.size(0); i < n; ++i) out[i] = in[i] + STEP;
}
"""

_CUDA = r"""
__global__ void add_one_kernel(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + STEP;
}

void add_one(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  TVM_FFI_ICHECK(x.ndim() == 1) << "x must be a vector";
  TVM_FFI_ICHECK_EQ(x.size(0), y.size(0)) << "x and y must have one size";
  int n = x.size(0);
  auto stream = static_cast<cudaStream_t>(
      TVMFFIEnvGetStream(x.device().device_type, x.device().device_id));
  add_one_kernel<<<(n + 255) / 256, 256, 0, stream>>>(
      static_cast<const float*>(x.data_ptr()), static_cast<float*>(y.data_ptr()), n);
}
"""

CALLED = r"""
void take_tensors(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {}
int64_t add(int64_t a, int64_t b) { return a + b; }
"""


_TORCH_CPP = r"""
torch::Tensor add_one(torch::Tensor x) {
  TORCH_CHECK(x.dim() == 1, "x must be a vector");
  return x + STEP;
}
"""

_TORCH_CUDA = r"""
#include <torch/extension.h>

__global__ void add_one_kernel(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + STEP;
}

torch::Tensor add_one(torch::Tensor x) {
  TORCH_CHECK(x.dim() == 1, "x must be a vector");
  auto y = torch::empty_like(x);
  int n = x.size(0);
  add_one_kernel<<<(n + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), n);
  return y;
}
"""


def fresh_source(loader: str, language: str) -> str:
    """Return a source whose code, and not only its comments, no cache has seen."""
    cpp, cuda = (_TORCH_CPP, _TORCH_CUDA) if "torch" in loader else (_CPP, _CUDA)
    return (cpp if language == "cpp" else cuda).replace("STEP", f"{secrets.randbits(24)}.f")


def loader(name: str) -> Callable[[str, str, list[str]], Any]:
    """Import a loader, and return a function of language, source and exported names."""
    if name == "hotjit":
        import hotjit

        return lambda language, source, functions: hotjit.load_inline(
            **{f"{language}_sources": source}, functions=functions, arch=ARCH
        )

    load_inline = importlib.import_module(name).load_inline
    if "torch" not in name:
        return lambda language, source, functions: load_inline(
            "bench", **{f"{language}_sources": source}, functions=functions
        )

    def load_for_torch(language: str, source: str, functions: list[str]) -> Any:
        declaration = "torch::Tensor add_one(torch::Tensor x);"
        sources = [source] if language == "cpp" else [declaration, source]
        return load_inline("bench", *sources, functions=functions)

    return load_for_torch
