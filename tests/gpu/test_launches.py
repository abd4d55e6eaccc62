from pathlib import Path

import hotjit
import numpy as np
import pytest
import torch

KERNELS = Path(__file__).with_name("kernels.cu")

WITH_CUBLAS = """
#include <cublas_v2.h>
void increment_then_double(float* x) {
  static cublasHandle_t handle = [] { cublasHandle_t made; cublasCreate(&made); return made; }();
  const float two = 2;
  add<<<1, 1>>>(x, x, 1, 1);
  HOTJIT_CHECK_EQ(cublasSscal(handle, 1, &two, x, 1), CUBLAS_STATUS_SUCCESS);
}"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load(KERNELS)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_a_host_function_launches_and_returns_a_torch_tensor(module, dtype):
    x = torch.arange(1000, device="cuda", dtype=dtype)
    assert torch.equal(module.plus_one(x), x + 1)


def test_a_direct_launch_gets_more_than_48_kib_of_shared_memory(module):
    x = torch.arange(15_000.0, device="cuda")
    expected = x.flip(0)
    module.reverse[1, 256, 60_000](x, len(x))
    assert torch.equal(x, expected)


def test_a_failed_launch_raises_and_leaves_no_error_behind(module):
    x = torch.zeros(1, device="cuda")
    with pytest.raises(RuntimeError, match="cannot launch reverse: invalid"):
        module.reverse[1, 4096](x, 1)
    assert (x + 1).item() == 1


def test_a_function_sees_the_raw_handle_of_a_side_stream(module):
    x, side, other = torch.zeros(1, device="cuda"), torch.cuda.Stream(), torch.cuda.Stream()
    assert module.stream_of(x) == 0
    with torch.cuda.stream(side):
        assert module.stream_of(x) == side.cuda_stream
        with hotjit.use_stream(other):
            assert module.stream_of(x) == other.cuda_stream


def test_launches_and_blocking_copies_are_ordered_on_a_side_stream(module):
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1, device="cuda")
        module.shift_and_read(x, 0)  # loading a kernel for the first time synchronises
        module.slow_fill[1, 1](x, 5)
        assert module.shift_and_read(x, 2) == 7


def test_a_graph_captures_launches_memsets_and_results(module):
    x, padded = torch.zeros(4, device="cuda"), torch.ones(8, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = module.plus_one(x)
        module.reverse[1, 4, 16](y, 4)
        module.clear_and_add(y, padded, 4)
    assert padded.tolist() == [1] * 8
    for start in (0, 10):
        x.copy_(torch.arange(start, start + 4))
        padded.fill_(-1)
        graph.replay()
        assert padded.tolist() == [start + 5, start + 4, start + 3, start + 2, 0, 0, 0, 0]


def test_cublas_on_the_default_stream_stays_ordered_with_a_side_stream(module):
    fenced = hotjit.load_inline(
        cuda_sources=[KERNELS.read_text(), WITH_CUBLAS], extra_ldflags="-lcublas"
    )
    assert fenced.info.stream_mode == "fence"
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1, device="cuda")
        fenced.increment_then_double(x)
        module.slow_fill[1, 1](x, 5)
        fenced.increment_then_double(x)
        assert x.item() == 12


def test_a_module_for_another_gpu_says_so():
    major, minor = torch.cuda.get_device_capability()
    other = "sm_80" if major != 8 else "sm_90"
    with pytest.raises(RuntimeError, match=f"built for {other}, and cuda:0 is sm_{major}{minor}"):
        hotjit.load(KERNELS, arch=other).plus_one(torch.zeros(1, device="cuda"))


def test_a_call_runs_on_its_tensors_gpu(module, gpu_count):
    if gpu_count < 2:
        pytest.skip("there is only one GPU")
    assert module.plus_one(torch.zeros(1, device="cuda:1")).item() == 1
    assert torch.cuda.current_device() == 0


def test_cupy_arrays_use_cupys_stream_and_allocator(module):
    import cupy

    with cupy.cuda.Stream(non_blocking=True) as side:
        x = cupy.zeros(1, cupy.float32)
        module.plus_one(x)
        module.slow_fill[1, 1](x, 5)
        y = module.plus_one(x)
        assert module.stream_of(x) == side.ptr
        assert isinstance(y, cupy.ndarray)
        assert y.get().tolist() == [6]


@pytest.mark.parametrize("on_side_stream", [False, True])
def test_jax_arrays_go_in_and_come_out(module, on_side_stream):
    import jax

    x = jax.numpy.arange(1000, dtype="float32") * 2
    with hotjit.use_stream(torch.cuda.Stream() if on_side_stream else 0):
        y = module.plus_one(x)
    assert isinstance(y, jax.Array)
    np.testing.assert_array_equal(y + 1, np.arange(1000) * 2 + 2)


def test_host_and_device_share_a_managed_variable():
    source = """
        __device__ __managed__ int count = 2;
        __global__ void bump() { atomicAdd(&count, 1); }
        int run() { count *= 10; bump<<<1, 3>>>(); cudaDeviceSynchronize(); return count; }"""
    assert hotjit.load_inline(cuda_sources=source).run() == 23


def test_clangs_device_code_runs_and_thrust_stays_ordered(module):
    source = """
        #include <thrust/execution_policy.h>
        #include <thrust/reduce.h>
        template <class Body> __global__ void each(Body body) { body(threadIdx.x); }
        float sum_of_squares(float* x, int n) {
          each<<<1, n>>>([=] __device__(int i) { x[i] *= x[i]; });
          return thrust::reduce(thrust::device, x, x + n);
        }"""
    fallback = hotjit.load_inline(cuda_sources=source)
    assert fallback.info.device_compiler == "clang"
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(4, device="cuda")
        fallback.sum_of_squares(x, 4)
        module.slow_fill[1, 4](x, 3)
        assert fallback.sum_of_squares(x, 4) == 36


def test_the_driver_compiles_ptx():
    module = hotjit.load(KERNELS, arch="compute_75")
    assert module.plus_one(torch.ones(1, device="cuda")).item() == 2


def test_a_host_functions_failed_launch_raises_unless_the_source_reads_it():
    module = hotjit.load_inline(
        cuda_sources="""__global__ void k() {}
        void unread() { k<<<1, 4096>>>(); }
        bool is_read() { unread(); return cudaGetLastError() != cudaSuccess; }"""
    )
    with pytest.raises(RuntimeError, match="a launch of k failed: invalid"):
        module.unread()
    assert module.is_read()
    assert (torch.zeros(1, device="cuda") + 1).item() == 1


def test_ptx_of_an_older_arch_runs_and_sees_that_arch():
    source = "__global__ void k(int* x) {\n#ifdef __CUDA_ARCH__\n*x = __CUDA_ARCH__;\n#endif\n}"
    own = "sm_{}{}".format(*torch.cuda.get_device_capability())
    for flags in ("-arch=sm_75", f"-arch=compute_75 -code={own}"):
        x = torch.zeros(1, dtype=torch.int32, device="cuda")
        hotjit.load_inline(cuda_sources=source, extra_cuda_cflags=flags).k[1, 1](x)
        assert x.item() == 750
