import ctypes
import struct
import sys

import hotjit
import numpy as np
import pytest
from support import producers
from support.producers import CUDA, CUDA_HOST, ROCM, Array

SOURCE = """
#include <cuda_fp16.h>
enum Mode : short { kFast = 3 };
__global__ void mixed(const float* x, float f, char c, double d, bool b, size_t n,
                      half h, Mode m = kFast) {}
__global__ void pair(const float* x, float* y) {}
template <class T, int kBy> __global__ void scale(T* x) { *x *= kBy; }
"""


@pytest.fixture
def module():
    return hotjit.load_inline(cuda_sources=SOURCE, arch="sm_90")


def test_arguments_are_converted_by_the_kernels_signature(module, cuda):
    module.mixed[(2, 3), (4, 5, 6), 128](Array(offset=8), 1.5, -2, 3, True, h=0.5, n=2**40)
    (launch,) = cuda.launches
    assert (launch.grid, launch.block, launch.shared_bytes) == ((2, 3, 1), (4, 5, 6), 128)
    values = zip("Qfbd?Qeh", (0x1008, 1.5, -2, 3, True, 2**40, 0.5, 3), strict=True)
    assert launch.arguments == [struct.pack(*value) for value in values]


def test_an_instantiation_is_launched_by_its_name(cuda):
    module = hotjit.load_inline(cuda_sources=SOURCE, functions="scale<float, 4>", arch="sm_90")
    module["scale<float, 4>"][1, 1](Array())
    assert cuda.launches[0].symbol == "_Z5scaleIfLi4EEvPT_"


def test_the_stream_is_the_named_one_then_the_chosen_one_then_the_tensors(module, cuda):
    x = producers.exchange_type(0x10)()
    module.pair[1, 1](x, None)
    with hotjit.use_stream(0x20, "cuda:0"):
        module.pair[1, 1, 0, None](x, None)
        module.pair[1, 1, 0, 0x30](x, None)
        module.pair[1, 1, 0, 0](x, None)
    module.pair[1, 1](Array(), None)
    assert [launch.stream for launch in cuda.launches] == [0x10, 0x20, 0x30, 0, 0]


def test_with_no_tensor_it_runs_on_the_current_device_and_torchs_stream(module, cuda, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", producers.fake_torch(0x50))
    cuda.device = 2
    module.pair[1, 1](None, None)
    assert (cuda.launches[0].device, cuda.launches[0].stream) == (2, 0x52)


def test_use_stream_defaults_to_the_current_gpu(module, cuda):
    cuda.device = 3
    with hotjit.use_stream(0x20):
        assert hotjit.current_stream("cuda:3") == 0x20


def test_it_runs_on_the_tensors_device_and_switches_back(module, cuda):
    module.pair[1, 1](Array((CUDA_HOST, 0)), Array((CUDA, 1)))
    assert cuda.work() == [("cudaSetDevice", 1), ("launch", 0), ("cudaSetDevice", 0)]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.zeros(1, np.float32), "expected a tensor on a CUDA GPU, got one on cpu"),
        (Array((ROCM, 0)), "got one on rocm:0"),
        (Array((CUDA, 1)), "expected a tensor on cuda:0 like those before it, got one on cuda:1"),
    ],
)
def test_a_tensor_in_the_wrong_place_is_refused(module, cuda, y, message):
    with pytest.raises(ValueError, match=rf"pair\(\): argument 'y'.*{message}"):
        module.pair[1, 1](Array(), y)
    assert cuda.work() == []


@pytest.mark.parametrize("grid", [0, (4, 0), (1, 1, 0)])
def test_an_empty_grid_does_nothing(module, cuda, grid):
    module.pair[grid, 256](Array(), None)
    assert cuda.work() == []


@pytest.mark.parametrize(
    ("subscript", "error", "message"),
    [
        (1, TypeError, r"pair\[grid, block"),
        ((-1, 1), OverflowError, "grid"),
        ((1, 1.5), TypeError, "block"),
        (((1, 1, 1, 1), 1), ValueError, "grid: expected one to three sizes"),
        ((1, 1, 0, "main"), TypeError, "stream"),
    ],
)
def test_a_bad_geometry_is_named(module, subscript, error, message):
    with pytest.raises(error, match=message):
        module.pair[subscript]


def test_large_shared_memory_is_opted_into_once_and_never_lowered(cuda, unseen):
    kernel = hotjit.load_inline(cuda_sources=SOURCE + unseen, arch="sm_90").pair

    def opt_ins(shared_bytes, device=0):
        cuda.calls.clear()
        kernel[1, 1, shared_bytes](Array((CUDA, device)), None)
        return [call[2:] for call in cuda.calls if call[0] == "cudaFuncSetAttribute"]

    assert opt_ins(48 << 10) == []
    assert opt_ins(100_000) == [(8, 100_000)]
    assert opt_ins(100_000) == opt_ins(60_000) == []
    cuda.dynamic_shared_limit = 1000  # static shared memory takes the rest
    assert opt_ins(2000, device=1) == [(8, 2000)]


def test_a_failed_launch_names_the_kernel_and_switches_back(module, cuda):
    cuda.failures["launch"] = 9
    with pytest.raises(RuntimeError, match=r"cannot launch pair: the recorder's error \(error 9\)"):
        module.pair[1, 1](Array((CUDA, 1)), None)
    assert cuda.device == 0
    assert ("cudaGetLastError",) in cuda.calls


def test_cpp_launches_convert_by_the_kernels_signature_too(cuda):
    caller = hotjit.load_inline(r"""
        #include <hotjit/jit_module.h>
        void launch(hotjit::Tensor x, bool out_of_range) {
          hotjit::CompileOptions options;
          options.cuda_sources = {"__global__ void k(const float*, float, short s, int = 7) {}"};
          options.arch = {"sm_90"};
          hotjit::Kernel kernel = hotjit::JitModule::Compile(options).GetKernel("k");
          hotjit::StreamGuard guard((void*)0x20, x.device());
          if (out_of_range) kernel.Launch(1, 1, x, 0, 1 << 20);
          kernel.Launch({2, 3}, 32, x, 1.5, 4L);
          kernel.LaunchWith({1, 1, 64, (void*)0x30}, x.data<float>(), 2, 4u, 8);
        }""")
    caller.launch(Array(), False)
    first, second = cuda.launches
    assert (first.grid, first.block, first.stream) == ((2, 3, 1), (32, 1, 1), 0x20)
    assert b"".join(first.arguments) == struct.pack("<Qfhi", 0x1000, 1.5, 4, 7)
    assert (second.shared_bytes, second.stream) == (64, 0x30)
    assert b"".join(second.arguments) == struct.pack("<Qfhi", 0x1000, 2, 4, 8)
    with pytest.raises(OverflowError, match=r"k\(\): argument 's'"):
        caller.launch(Array(), True)


def test_a_limit_that_host_code_has_lowered_is_raised_again(cuda, unseen):
    kernel = hotjit.load_inline(cuda_sources=SOURCE + unseen, arch="sm_90").pair
    kernel[1, 1, 100_000](None, None)
    cuda.calls.clear()
    cuda.failures["launch"] = 1
    with pytest.raises(RuntimeError, match="cannot launch"):
        kernel[1, 1, 100_000](None, None)
    assert [call[0] for call in cuda.work()] == ["launch", "cudaFuncSetAttribute", "launch"]


def test_host_code_reaches_a_managed_variable_through_the_runtimes_pointer(cuda, unseen):
    source = "__device__ __managed__ int counts[2]; void put(int n) { counts[1] = n; }"
    module = hotjit.load_inline(cuda_sources=source + unseen, arch="sm_90")
    ((_, _, pointer, *_),) = [call for call in cuda.calls if "RegisterManagedVar" in call[0]]
    memory = (ctypes.c_int * 2)()
    ctypes.c_void_p.from_address(pointer).value = ctypes.addressof(memory)
    module.put(7)
    assert list(memory) == [0, 7]


def test_chevrons_may_have_gaps_as_under_nvcc(cuda):
    source = """
        __extension__ typedef long long Wide;
        template <class T> __global__ void k(T) {}
        std::string run() {
          k << <1, 2 >> > (1);
          k<Wide> < < <3, 4>>> (1);
          return "k << <1, 2 >> > (1)";
        }"""
    assert hotjit.load_inline(cuda_sources=source, arch="sm_90").run() == "k << <1, 2 >> > (1)"
    assert [(launch.grid[0], launch.block[0]) for launch in cuda.launches] == [(1, 2), (3, 4)]
