"""Templates, real parameters, accessors, the autotuner and pickling, on hardware."""

import pickle
import subprocess
import sys

import hotjit
import pytest
import torch

SOURCE = r"""
#include <cooperative_groups.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda/std/span>
#include <functional>
#include <memory>
using hotjit::Accessor;
namespace cg = cooperative_groups;

template <class T, int BLOCK = 256, int WRONG = 0>
__global__ void add(Accessor<T, 1> x, float by) {
  const long i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < x.size(0)) x(i) = float(x(i)) + by + WRONG;
}
hotjit::Tensor ones_like(hotjit::Tensor x) {
  auto y = hotjit::Tensor::ZerosLike(x);
  HOTJIT_DISPATCH(x.dtype(), (float, half), T, add<T><<<1, 256>>>(y.accessor<T, 1>(), 1));
  return y;
}
struct Params { const float* in; float2 by; int index[2]; };
__global__ void mix(Params p, float4* out, cuda::std::span<half2> pairs) {
  *out = {p.in[p.index[1]], p.by.y, float(pairs.size()), float(pairs[1].y)};
}
__global__ void first_byte(const __grid_constant__ CUtensorMap map, int* out) {
  *out = *reinterpret_cast<const char*>(&map);
}
__global__ void count_blocks(int* x) {
  atomicAdd(x, 1);
  cg::this_grid().sync();
  x[1 + blockIdx.x] = *static_cast<volatile int*>(x);
}
__global__ void cluster_size(int* x) {
#if __CUDA_ARCH__ >= 900
  *x = cg::this_cluster().num_blocks();
#endif
}
struct Adder {
  float by;
  void run(Accessor<float, 1> x, std::function<float(float)> f) { add<<<1, 256>>>(x, f(by)); }
};
auto make_adder(float by) { return std::make_unique<Adder>(Adder{by}); }
"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(cuda_sources=SOURCE)


def zeros(count, dtype=torch.float32):
    return torch.zeros(count, dtype=dtype, device="cuda")


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_template_runs_for_each_dtype_and_any_strides(module, dtype):
    x = zeros(4, dtype)
    module.add[1, 32](x[::2], 2, BLOCK=32)
    assert x.tolist() == [2, 0, 2, 0]


def test_a_template_takes_cupys_and_jaxs_arrays(module):
    import cupy
    import jax.numpy as jnp

    for x in (cupy.zeros(2, "float16"), jnp.zeros(2, "float32") + 0):
        module.add[1, 256](x, 2)
        torch.cuda.synchronize()
        assert x.tolist() == [2, 2]


def test_zeros_and_dispatch_follow_the_stream(module):
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.full((8,), 7.0, dtype=torch.half, device="cuda")
        assert module.ones_like(torch.empty(8, dtype=torch.half, device="cuda")).tolist() == [1] * 8


def test_structs_vectors_spans_and_blocks_arrive(module):
    out, values = zeros(4), torch.arange(6.0, device="cuda")
    module.mix[1, 1]({"in": values, "by": (7, 8), "index": [0, 5]}, out, values.half())
    byte = zeros(1, torch.int32)
    module.first_byte[1, 1](bytes([9]) * 128, byte)
    assert (out.tolist(), byte.item()) == ([5, 8, 3, 3], 9)


def test_a_cooperative_launch_synchronises_its_grid(module):
    x = zeros(5, torch.int32)
    module.count_blocks.configure(4, 1, cooperative=True)(x)
    assert x.tolist() == [4] * 5


def test_a_launch_has_its_clusters(module):
    if torch.cuda.get_device_capability() < (9, 0):
        pytest.skip("this GPU has no clusters")
    x = zeros(1, torch.int32)
    module.cluster_size.configure(8, 1, cluster=4)(x)
    assert x.item() == 4


def test_a_method_launches_after_a_callback(module):
    x = zeros(2)
    module.make_adder(2).run(x, lambda by: by * 3)
    assert x.tolist() == [6, 6]


def test_tuning_drops_what_is_wrong_or_cannot_launch_and_then_serves_a_capture(module, empty_cache):
    configs = [{"BLOCK": 64, "WRONG": 1}, {"BLOCK": 2048}, {"BLOCK": 128}, {"BLOCK": 256}]
    fast = hotjit.autotune(module.add, configs, "x", lambda a: (4096 // a["BLOCK"], a["BLOCK"]))
    with torch.cuda.stream(torch.cuda.Stream()):
        x = zeros(4096)
        fast(x, 1)
    torch.cuda.synchronize()
    assert x.unique().tolist() == [1]
    assert [trial.error is None for trial in fast.trials] == [False, False, True, True]
    assert 0 < fast.trials[2].seconds < 1
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        fast(x, 1)
    graph.replay()
    assert (x.unique().tolist(), len(fast.trials)) == ([2], 4)


def test_a_pickled_kernel_runs_and_shows_its_ptx(module):
    kernel, x = pickle.loads(pickle.dumps(module["add<float>"])), zeros(1)
    kernel[1, 256](x, 3)
    (info,) = kernel.info.kernels
    assert (x.item(), f".target {info.arch}" in info.ptx) == (3, True)


def test_an_index_out_of_bounds_fails_an_assertion():
    code = """if True:
        import hotjit, torch
        source = "__global__ void k(hotjit::Accessor<float, 1> x) { x(7) = 0; }"
        module = hotjit.load_inline(cuda_sources=source, check_bounds=True)
        module.k[1, 1](torch.ones(4, device="cuda"))
        torch.cuda.synchronize()"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "index 7 is out of bounds for axis 0 with size 4" in result.stdout
    assert "device-side assert" in result.stderr
