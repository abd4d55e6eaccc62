"""What a direct launch hands to the runtime, for structs, vectors, views and templates."""

import ctypes
import struct
from pathlib import Path

import hotjit
import pytest
from support import docs, producers, toolkit
from support.producers import CPU, ROCM, Array

SOURCE = Path(__file__).with_name("parameters.cu")
FLAGS = ["-std=c++20", "-arch=sm_90"]
HALF, BFLOAT16 = (2, 16), (4, 16)
INNER = {"tag": ord("a"), "pair": (1, -2), "brain": 0.3}
PARAMS = {
    "in": Array(),
    "is_on": True,
    "scale": 0.1,
    "inner": [(0, (0, 0), 0), INNER],
    "shape": (1, -2, 3),
    "low": 5,
    "high": -200,
    "wide": (1, 2, 3, 0.1),
    "eps": 1e-6,
}


@pytest.fixture
def module():
    return hotjit.load(SOURCE, extra_cuda_cflags=FLAGS)


def test_the_bytes_of_each_argument_are_those_that_nvccs_build_passes(module, cuda, tmp_path):
    link = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none", "-Xlinker", cuda.path]
    includes = f"-I{docs.ROOT / 'include'}"
    toolkit.run("nvcc", *FLAGS, includes, "--no-compress", *link, SOURCE, "-o", tmp_path / "a.so")
    ctypes.CDLL(tmp_path / "a.so")._Z3runPf(ctypes.c_void_p(0x1000))
    expected = cuda.launches
    cuda.reset()

    x = Array(shape=(2, 4))
    module.structs[1, 1](1, PARAMS, x)
    vectors = (1, 2, -3), 4, (0.1, 6), (7, 8), (0.1, 9), (1, 2, 3, 255)
    module.vectors[1, 1](*vectors, Array(dtype=HALF))
    module.mapped[1, 1](1, bytes(range(128)))
    module.views[1, 1](x, x, x)
    module.together.configure(4, 32, cooperative=True)(1)
    module.together.configure((8, 2), 32, cluster=(2, 2))(2)
    module.together.configure((8, 2), 32, cooperative=True, cluster=(8, 2))(3)
    for launch in cuda.launches + expected:
        launch.code = None
    assert cuda.launches == expected
    assert [(each.cooperative, each.cluster) for each in expected[4:6]] == [(1, ()), (0, (2, 2, 1))]
    assert [call[2:] for call in cuda.calls if call[0] == "cudaFuncSetAttribute"] == [(14, 1)]


def test_a_bad_argument_is_named_and_nothing_is_launched(module, cuda):
    structs, mapped = module.structs[1, 1], module.mapped[1, 1]
    for call, kind, message in [
        (lambda: structs(1, PARAMS, Array(offset=8)), ValueError, "'out'.*aligned to 16 bytes"),
        (lambda: structs(1, PARAMS, Array(shape=(6,))), ValueError, "a multiple of 4"),
        (lambda: structs(1, PARAMS, Array(dtype=HALF)), TypeError, "a tensor of float32, got"),
        (lambda: structs(1, PARAMS | {"in": Array(dtype=HALF)}, None), TypeError, "field 'in'"),
        (lambda: structs(1, PARAMS | {"in": Array((CPU, 0))}, None), ValueError, "'in'.*CUDA GPU"),
        (lambda: structs(1, PARAMS | {"shape": (1, 2)}, None), ValueError, "field 'z' is missing"),
        (lambda: mapped(1, bytes(127)), ValueError, "'map'.*expected 128 bytes, got 127"),
        (lambda: mapped(1, {}), TypeError, "a bytes-like object of 128 bytes"),
        (lambda: module.together.configure(3, 1, cluster=2)(1), ValueError, "no multiple of"),
    ]:
        with pytest.raises(kind, match=message):
            call()
    assert cuda.launches == []


def test_a_tensor_in_a_struct_decides_the_device_and_the_stream(module, cuda):
    x = producers.exchange_type(0x10)((producers.CUDA, 2))
    module.structs[1, 1](1, PARAMS | {"in": x}, None)
    assert (cuda.launches[0].device, cuda.launches[0].stream) == (2, 0x10)


def test_hip_takes_the_same_but_has_no_clusters(hip):
    source = """
        #include <hip/hip_fp16.h>
        struct P { const float4* in; int3 shape; half2 pair; };
        template <class T> __global__ void k(P p, hotjit::Accessor<T, 1> x) { x(0) = x(1); }"""
    kernel = hotjit.load_inline(cuda_sources=source, arch="gfx90a").k
    arguments = (Array((ROCM, 0)), (1, 2, 3), (0.5, 2)), Array((ROCM, 0), dtype=BFLOAT16)
    kernel.configure(1, 1, cooperative=True)(*arguments)
    (launch,) = hip.launches
    assert (launch.cooperative, "hip_bfloat16" in launch.symbol) == (True, True)
    assert launch.arguments[0].startswith(struct.pack("Q3i", 0x1000, 1, 2, 3))
    assert struct.pack("2e", 0.5, 2) in launch.arguments[0][20:]
    assert launch.arguments[1] == struct.pack("Qqq", 0x1000, 4, 1)
    with pytest.raises(ValueError, match="ROCm has no clusters"):
        kernel.configure(2, 1, cluster=2)(*arguments)


@pytest.mark.parametrize("follows", [True, False])
def test_zeros_are_written_before_a_dispatched_kernel_runs(cuda, follows):
    source = """
        #include <cuda_fp16.h>
        using namespace hotjit;
        template <class T> __global__ void k(Accessor<const T, 1> x, Accessor<T, 1> y) {}
        Tensor run(Tensor x) {
          auto y = Tensor::ZerosLike(x);
          HOTJIT_DISPATCH(x.dtype(), (half, float), T,
                          k<T><<<1, 2>>>(x.accessor<const T, 1>(), y.accessor<T, 1>()));
          return y;
        }"""
    module = hotjit.load_inline(cuda_sources=source, arch="sm_90", follow_stream=follows)
    module.run(producers.exchange_type(0x10)())
    ordering = [("cudaEventRecord", 0xE0, 0x10), ("cudaStreamWaitEvent", 0, 0xE0, 0)]
    launch = [("launch", 0x10)] if follows else [*ordering, ("launch", 0)]
    assert cuda.work() == [("cudaMemsetAsync", 0xA000, 0, 16, 0x10), *launch]
    assert (module.info.device_compiler, "IfE" in cuda.launches[0].symbol) == ("nvrtc", True)
