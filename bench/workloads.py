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

KERNEL = r"""
__global__ void add_one_kernel(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + STEP;
}
"""

_CUDA = (
    KERNEL
    + r"""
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
)

CALLED = r"""
void take_tensors(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {}
int64_t add(int64_t a, int64_t b) { return a + b; }
"""

# Each loader has its own way to ask the caller's library for a tensor.
RETURNING = {
    "hotjit": r"""
hotjit::Tensor make_like(hotjit::Tensor x, hotjit::Tensor y) {
  return hotjit::Tensor::EmptyLike(x);
}
""",
    "tvm_ffi.cpp": r"""
tvm::ffi::Tensor make_like(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  return tvm::ffi::Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
}
""",
}

# Each function takes two square matrices of floats, reads the first and writes the second.
HOST_LOOPS = r"""
void matmul(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  const float* a = static_cast<const float*>(x.data_ptr());
  float* c = static_cast<float*>(y.data_ptr());
  const int64_t n = x.size(0);
  for (int64_t i = 0; i < n * n; ++i) c[i] = 0;
  for (int64_t i = 0; i < n; ++i)
    for (int64_t k = 0; k < n; ++k)
      for (int64_t j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * a[k * n + j];
}

void mandelbrot(tvm::ffi::TensorView x, tvm::ffi::TensorView y) {
  const float* a = static_cast<const float*>(x.data_ptr());
  for (int64_t i = 0; i + 1 < x.numel(); ++i) {
    float re = 0, im = 0;
    int steps = 0;
    for (; steps < 200 && re * re + im * im < 4; ++steps) {
      const float next = re * re - im * im + a[i] - 1;
      im = 2 * re * im + a[i + 1];
      re = next;
    }
    static_cast<float*>(y.data_ptr())[i] = steps;
  }
}
"""


_TORCH_CPP = r"""
torch::Tensor add_one(torch::Tensor x) {
  TORCH_CHECK(x.dim() == 1, "x must be a vector");
  return x + STEP;
}
"""

TORCH_KERNEL = r"""
#include <cuda_runtime.h>
#include <cmath>

// One block for each row: adds a step to it, and scales it to unit length.
__global__ void add_one_kernel(const float* x, float* y, int width) {
  extern __shared__ float sums[];
  x += blockIdx.x * width;
  y += blockIdx.x * width;
  float sum = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) sum += (x[i] + STEP) * (x[i] + STEP);
  sums[threadIdx.x] = sum;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
    __syncthreads();
  }
  const float scale = rsqrtf(sums[0]);
  for (int i = threadIdx.x; i < width; i += blockDim.x) y[i] = (x[i] + STEP) * scale;
}

at::Tensor add_one(at::Tensor x) {
  TORCH_CHECK(x.is_cuda() && x.dim() == 2, "x must be a matrix on the GPU");
  x = x.contiguous();
  auto y = at::empty_like(x);
  add_one_kernel<<<x.size(0), 256, 256 * sizeof(float)>>>(
      x.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
  return y;
}
"""

_TORCH_CUDA = "#include <torch/extension.h>" + TORCH_KERNEL

# Each edit changes the namespace, since torch refuses to register one twice.
TORCH_OPERATOR = TORCH_KERNEL + 'TORCH_LIBRARY(benchSERIAL, m) { m.def("add_one", add_one); }'
OWN_HEADER = "#ifndef OWN_H\n#define OWN_H\nstruct Shape { int rows, width; };\n#endif // OWN_H\n"
# How TORCH_OPERATOR starts, and its flags.
TORCH_SPELLINGS: dict[str, tuple[str, list[str]]] = {
    "`<torch/extension.h>`": ("#include <torch/extension.h>", []),
    "`<ATen/ATen.h>`": ("#include <ATen/ATen.h>\n#include <torch/library.h>", []),
    "Behind an `#ifdef`": ("#ifdef __CUDACC__\n#include <torch/extension.h>\n#endif", []),
    "After the user's header": ('#include "own.h"\n#include <torch/extension.h>', []),
    "With `-U__CUDA_NO_HALF_OPERATORS__`": (
        "#include <torch/extension.h>",
        ["-U__CUDA_NO_HALF_OPERATORS__"],
    ),
}


def with_fresh_code(source: str) -> str:
    """Return a source whose code, and not only its comments, no cache has seen."""
    number = secrets.randbits(24)
    return source.replace("STEP", f"{number}.f").replace("SERIAL", str(number))


def fresh_source(loader: str, language: str) -> str:
    cpp, cuda = (_TORCH_CPP, _TORCH_CUDA) if "torch" in loader else (_CPP, _CUDA)
    return with_fresh_code(cpp if language == "cpp" else cuda)


def many_kernels(count: int) -> str:
    """Return `count` different kernels, each with a launcher."""
    launcher = "void run(const float* x, float* y, int n) { add_one_kernel<<<1, n>>>(x, y, n); }"
    return "".join(
        with_fresh_code(KERNEL + launcher)
        .replace("add_one_kernel", f"kernel_{number}")
        .replace("run(", f"run_{number}(")
        for number in range(count)
    )


def loader(name: str) -> Callable[[str, str, list[str] | None], Any]:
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

    def load_for_torch(language: str, source: str, functions: list[str] | None) -> Any:
        declaration = "torch::Tensor add_one(torch::Tensor x);"
        sources = [source] if language == "cpp" else [declaration, source]
        return load_inline("bench", *sources, functions=functions)

    return load_for_torch
