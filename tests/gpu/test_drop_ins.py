from pathlib import Path

import hotjit.torch
import pytest
import torch

KERNELS = Path(__file__).parents[1] / "drop_ins" / "torch_kernels.cu"
SLOW_FILL_THEN_CUBLAS = """
#include <cublas_v2.h>
__global__ void slow_fill(float* x) {
  for (long long start = clock64(); clock64() - start < 200'000'000;) {}
  *x += 5;
}
torch::Tensor run(torch::Tensor x) {
  static cublasHandle_t handle = [] { cublasHandle_t made; cublasCreate(&made); return made; }();
  const float two = 2;
  torch::Tensor y = x + 1;
  slow_fill<<<1, 1>>>(y.data_ptr<float>());
  cublasSscal(handle, 1, &two, y.data_ptr<float>(), 1);
  return y + 1;
}"""


def load(source):
    declaration = "torch::Tensor run(torch::Tensor x);"
    return hotjit.torch.load_inline("kernels", declaration, source, functions="run")


def expected(x):
    return ((-x * x + 3) * 0.5).relu()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64])
def test_each_dispatched_type_computes_what_torch_does(dtype):
    x = (torch.arange(-64, 64, device="cuda") / 32).to(dtype).view(8, 16)
    assert torch.equal(load(KERNELS.read_text()).run(x), expected(x))


def test_a_bare_launch_is_captured_in_a_graph():
    module, x = load(KERNELS.read_text()), torch.zeros(2, 3, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = module.run(x)
    x.fill_(1)
    graph.replay()
    assert torch.equal(y, expected(x))


def test_aten_a_kernel_and_cublas_stay_ordered_on_a_side_stream():
    module = load(SLOW_FILL_THEN_CUBLAS)
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1, device="cuda")
        assert [module.run(x).item() for _ in range(3)] == [13] * 3


def test_a_bare_launch_through_tvm_ffi_is_captured_in_a_graph():
    source = """
        __global__ void bump(float* x) { x[threadIdx.x] += 1; }
        void run(tvm::ffi::TensorView x) { bump<<<1, x.numel()>>>((float*)x.data_ptr()); }"""
    module = hotjit.tvm_ffi.load_inline("bump", cuda_sources=source, functions="run")
    x, graph = torch.zeros(2, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        module.run(x)
    assert x.tolist() == [0, 0]
    graph.replay()
    graph.replay()
    assert x.tolist() == [2, 2]
