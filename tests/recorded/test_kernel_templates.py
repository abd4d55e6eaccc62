"""Kernels that are instantiated and tuned on demand."""

import ctypes
import struct

import hotjit
import numpy as np
import pytest
from support import producers
from support.producers import Array
from support.recorder import store

SCALE = """
__global__ void other(float* x) { *x = __expf(*x); }
template <class T, int BLOCK = 256> __global__ void scale(T* x, int n) {
  static_assert(BLOCK != 1, "too small");
  x[threadIdx.x] = x[BLOCK];
}
template <class T> void launch(T* x) { scale<T, 64><<<1, 64>>>(x, 1); }
template <class T> int size_of(const T* x) { return sizeof(T); }
"""
STATE = """
__constant__ float set_by_host[4];
__constant__ float table[] = {1, 2};
__device__ int count;
__device__ int bump() { return atomicAdd(&count, 1); }
__device__ int own() { static int calls; return ++calls; }
void set(const float* x) { cudaMemcpyToSymbol(set_by_host, x, 16); }
__global__ void plain(float* x) { *x = table[int(*x)] + bump() + own(); }
template <int N> __global__ void reads_set(float* x) { *x = set_by_host[N]; }
template <int N> __global__ void counts(float* x) { *x = bump(); }
template <int N> __global__ void has_static(float* x) { *x = own(); }
template <int N> void launches() { counts<N><<<1, 1>>>(nullptr); }
template <int N> __global__ void reads_table(float* x) {
  static __shared__ float kept;
  *x = kept = table[N];
}"""


def load(source, **options):
    return hotjit.load_inline(cuda_sources=source, arch="sm_90", **options)


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_kernel_is_instantiated_for_its_tensors_and_keywords(cuda, compiler):
    module = load(SCALE, device_compiler=compiler)
    module.scale[1, 256](Array(), 1)
    module.scale[1, 128](Array(dtype=(2, 16)), 1, BLOCK=128)
    module["scale<nv_bfloat16, 32>"][1, 32](Array(dtype=(4, 16)), 1)
    module.launch(producers.exchange_type(0x10)())
    assert [launch.symbol.removesuffix("EEvPT_i") for launch in cuda.launches] == [
        "_Z5scaleIfLi256",
        "_Z5scaleI6__halfLi128",
        "_Z5scaleI13__nv_bfloat16Li32",
        "_Z5scaleIfLi64",
    ]
    assert cuda.launches[-1].stream == 0x10


def test_an_instantiation_has_the_code_of_a_listed_one_and_no_other_kernel(cuda):
    module = load(SCALE)
    module.scale[1, 1](Array(), 1)
    load(SCALE, functions="scale<float>").scale[1, 1](Array(), 1)
    assert cuda.launches[0] == cuda.launches[1]
    (kernel,) = module["scale<float>"].info.kernels
    assert b"ex2" not in module["scale<float>"].info.device_code("sm_90")
    assert ("MUFU" in kernel.sass, module.size_of(Array())) == (False, 4)
    with pytest.raises(hotjit.CompileError, match=r"^cuda_sources\[0\]:4:.*too small"):
        module.scale[1, 1](Array(), 1, BLOCK=1)


@pytest.mark.parametrize("flags", [[], ["-rdc=true"]])
def test_device_variables_are_never_copied_unless_nothing_can_change_them(cuda, flags):
    module = load(STATE, extra_cuda_cflags=flags)
    for name, variable in [
        ("reads_set", "variable 'set_by_host'"),
        ("counts", "variable 'count'"),
        ("launches", "variable 'count'"),
        ("has_static", "static variable of 'own'"),
    ]:
        with pytest.raises(hotjit.CompileError, match="second copy" if flags else variable):
            module[f"{name}<1>"]
    if not flags:
        for index in (0, 1):
            module.reads_table[1, 1](Array(), N=index)
        assert len(cuda.launches) == 2


def test_a_kernel_is_never_copied_without_its_attributes(cuda):
    module = load("""
        template <int N> __global__ void k() {}
        template <class Kernel> int allow(Kernel kernel) {
          return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 16);
        }
        static const int kOnce = allow(k<0>);
        void set_up() { allow(k<1>); allow(k<2>); }
        template <int N> void go() { if constexpr (N == 2) allow(k<N>); k<N><<<1, 1>>>(); }""")
    with pytest.raises(hotjit.CompileError, match="'k<1>', without the attributes"):
        module.go(N=1)
    for index in (0, 2):
        cuda.reset()
        module.go(N=index)
        (address,) = [call[1] for call in cuda.calls if call[0] == "cudaFuncSetAttribute"]
        assert cuda.kernels[address][1] == cuda.launches[0].symbol


@pytest.fixture
def gpu(cuda, monkeypatch):
    """Gives the stand-in memory, and has `scale` add 1, or 2 for a block of 96, in `block` us."""
    buffers, record = [], cuda.on_launch

    def allocate(out, size):
        buffers.append(ctypes.create_string_buffer(size))
        store(out, "Q", ctypes.addressof(buffers[-1]))

    def launch(*arguments):
        record(*arguments)
        (address,), (block, _, _) = struct.unpack("Q", last().arguments[0]), last().block
        ctypes.c_float.from_address(address).value += 2 if block == 96 else 1

    def last():
        return cuda.launches[-1]

    for name, behaviour in {
        "Malloc": allocate,
        "launch": launch,
        "MemcpyAsync": lambda target, source, size, *_: ctypes.memmove(target, source, size),
        "EventElapsedTime": lambda out, *_: store(out, "f", last().block[0] / 1000),
    }.items():
        monkeypatch.setattr(cuda, "on_" + name, behaviour, raising=False)
    return cuda


def tune(unseen, blocks):
    kernel = load(SCALE + unseen).scale
    return hotjit.autotune(kernel, {"BLOCK": blocks}, "n", lambda a: (a["n"], a["BLOCK"]))


def test_tuning_times_with_events_on_the_callers_stream_and_restores_the_gpus_memory(gpu, unseen):
    memory = np.zeros(4, np.float32)
    fast = tune(unseen, [256, 1, 96, 128])
    fast(producers.exchange_type(0x10)(data=memory.ctypes.data), 3)
    assert (fast.best, memory.tolist()) == ({"BLOCK": 128}, [1, 0, 0, 0])
    assert [trial.seconds for trial in fast.trials] == pytest.approx([256e-6, None, None, 128e-6])
    assert (gpu.launches[-1].grid, gpu.launches[-1].block) == ((3, 1, 1), (128, 1, 1))
    queued = [call for call in gpu.work() if call[0] not in ("cudaMalloc", "cudaFree")]
    assert {call[-1] for call in queued if "Elapsed" not in call[0]} == {0x10}
    names = [call[0] for call in queued]
    first = names.index("launch")
    assert names[first - 1 : first + 2] == ["cudaEventRecord", "launch", "cudaEventRecord"]
    counts = [call[0] for call in gpu.calls].count
    assert counts("cudaEventCreateWithFlags") == counts("cudaEventDestroy")
    assert counts("cudaMalloc") == counts("cudaFree") == 1


def test_another_launch_function_is_tuned_anew(gpu, unseen):
    memory, kernel = np.zeros(4, np.float32), load(SCALE + unseen).scale
    counts = []
    for launch in (lambda a: (1, 32), lambda a: (1, 32), lambda a: (2, 32)):
        fast = hotjit.autotune(kernel, {"BLOCK": [32]}, launch=launch)
        fast(Array(data=memory.ctypes.data), 1)
        counts.append(len(fast.trials))
    assert counts == [1, 0, 1]


def test_nothing_is_tuned_during_a_capture(gpu, unseen):
    memory = np.zeros(4, np.float32)
    x, fast = producers.exchange_type(0x10)(data=memory.ctypes.data), tune(unseen, [1, 256, 128])
    gpu.capturing.add(0x10)
    with pytest.warns(RuntimeWarning, match="the graph gets BLOCK=256, untimed"):
        fast(x, 1)
    assert (gpu.work(), fast.trials) == ([("launch", 0x10)], [])
    gpu.capturing.clear()
    fast(x, 1)
    gpu.reset()
    gpu.capturing.add(0x10)
    fast(x, 1)
    assert (gpu.work(), gpu.launches[0].block[0]) == ([("launch", 0x10)], 128)


def test_a_variant_that_breaks_the_gpu_is_named(gpu, unseen, monkeypatch):
    memory, launch = np.zeros(4, np.float32), gpu.on_launch

    def fault(*arguments):
        launch(*arguments)
        if gpu.launches[-1].block[0] == 64:
            gpu.failures["cudaStreamSynchronize"] = 700

    monkeypatch.setattr(gpu, "on_launch", fault)
    with pytest.raises(RuntimeError, match="with BLOCK=64 has left the GPU unusable"):
        tune(unseen, [128, 64])(Array(data=memory.ctypes.data), 1)
