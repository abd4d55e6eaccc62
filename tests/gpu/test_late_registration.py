"""Kernels that are registered with the runtime after their module was loaded."""

import hotjit
import hotjit.torch
import pytest
import torch

SOURCE = """
template <int N> __global__ void add(float* x) { x[threadIdx.x] += N; }
__global__ void negate(float* x) { x[threadIdx.x] *= -1; }
__device__ int total;
__constant__ int step;
__global__ void count(float*) { total += step; }
__global__ void report(float* x) { *x = total; }
__global__ void broken(float* x) { *x = undeclared; }
void add_some(float* x, int n) {
  if (n == 1) add<1><<<1, 4>>>(x);
  if (n == 2) add<2><<<1, 4>>>(x);
}
void set_step(int value) { cudaMemcpyToSymbol(step, &value, sizeof value); }
int registers() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, add<3>);
  return attributes.numRegs;
}"""


@pytest.fixture
def module(unseen):
    module = hotjit.load_inline(cuda_sources=SOURCE + unseen, lazy_kernels=True)
    assert module.info.is_lazy
    return module


def test_each_kernel_runs_at_its_first_use(module):
    x = torch.zeros(4, device="cuda")
    module.add_some(x, 2)
    module.negate[1, 4](x)
    module.add_some(x, 1)
    assert x.tolist() == [-1] * 4
    assert module.registers() > 0


def test_kernels_share_their_variables(module):
    x = torch.zeros(1, device="cuda")
    module.set_step(3)
    for _ in range(2):
        module.count[1, 1](x)
    module.report[1, 1](x)
    assert x.item() == 6


def test_an_error_leaves_the_other_kernels_usable(module):
    x = torch.ones(4, device="cuda")
    with pytest.raises(hotjit.CompileError, match="undeclared"):
        module.broken[1, 1](x)
    module.negate[1, 4](x)
    assert x.tolist() == [-1] * 4


def test_a_first_use_is_captured_in_a_graph(module):
    x = torch.zeros(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        module.add_some(x, 2)
    for _ in range(3):
        graph.replay()
    assert x.tolist() == [6] * 4


def test_the_variable_covers_the_torch_drop_in(monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_LAZY_KERNELS", "1")
    source = SOURCE + "void run(torch::Tensor x) { add_some(x.data_ptr<float>(), 2); }" + unseen
    module = hotjit.torch.load_inline("lazy", "void run(torch::Tensor);", source, functions="run")
    module.run(x := torch.zeros(4, device="cuda"))
    assert (module.__hotjit_info__.is_lazy, x.tolist()) == (True, [2] * 4)
