"""A launch that fails is raised, unless the source has dealt with it."""

import ctypes
import sys

import hotjit
import pytest
from support import producers, toolkit
from support.producers import CUDA, ROCM

KERNELS = """#include <thread>
__global__ void k() {}
namespace ops { template <class T> __global__ void fill() {} }
"""
BAD_CONFIGURATION, OLD_DRIVER, NO_CODE, NEW_PTX = 9, 35, 209, 222
Tensor = producers.exchange_type(0x10)


def load(body, arch="sm_90", more="", **options):
    source = f"{KERNELS}{more}\nint run(float* x) {{ {body}; return 0; }}"
    return hotjit.load_inline(cuda_sources=source, arch=arch, **options)


@pytest.mark.parametrize(
    ("body", "kernel"),
    [
        ("k<<<1, 4096>>>()", " of k"),
        ("ops::fill<float><<<1, 1>>>(); k<<<1, 1>>>()", " of ops::fill<float>"),
        ("auto* volatile p = k; p<<<1, 1>>>()", " of k"),
        ("cudaGetLastError(); k<<<1, 1>>>(); cudaDeviceSynchronize()", " of k"),
        ("k<<<1, 1>>>(); cudaGetLastError(); ops::fill<int><<<1, 1>>>()", " of ops::fill<int>"),
        ("std::string s(99, 'x'); k<<<1, 1>>>()", " of k"),
        ("cudaLaunchKernel((void*)k, 1, 1, nullptr)", " of k"),
        ("cudaLaunchConfig_t c{}; cudaLaunchKernelEx(&c, k)", " of k"),
        ("std::thread([] { k<<<1, 1>>>(); }).join()", " of k"),
        ("void* volatile p = (void*)k; cudaLaunchKernel(p, 1, 1, nullptr)", ""),
    ],
)
def test_one_that_the_source_does_not_read_raises_with_the_kernels_name(cuda, body, kernel):
    module = load(body, release_gil=True)
    cuda.failures["launch"] = BAD_CONFIGURATION
    with pytest.raises(RuntimeError) as raised:
        module.run(Tensor())
    assert str(raised.value) == f"run(): a launch{kernel} failed: the recorder's error (error 9)"
    assert cuda.last_error == 0
    cuda.failures.clear()
    assert module.run(Tensor()) == 0


@pytest.mark.parametrize("options", [{}, {"follow_stream": False}, {"extra_cuda_cflags": "-O0 -g"}])
@pytest.mark.parametrize("step", ["PushCallConfiguration", "launch"])
def test_either_half_of_the_chevrons_may_fail(cuda, step, options):
    module = load("std::string s; if (x) ops::fill<int><<<1, 1>>>(); k<<<1, 1>>>()", **options)
    cuda.failures[step] = BAD_CONFIGURATION
    with pytest.raises(RuntimeError, match="a launch of ops::fill<int> failed"):
        module.run(Tensor())


@pytest.mark.parametrize(
    "body",
    [
        "k<<<1, 1>>>(); return cudaGetLastError()",
        "k<<<1, 1>>>(); k<<<1, 1>>>(); return cudaPeekAtLastError()",
        "k<<<1, 1>>>(); cudaPeekAtLastError(); return cudaGetLastError()",
        "k<<<1, 1>>>(); auto* volatile read = cudaGetLastError; return read()",
        "return cudaLaunchKernel(k, 1, 1, nullptr)",
        "int e; std::thread([&] { k<<<1, 1>>>(); e = cudaGetLastError(); }).join(); return e",
    ],
)
def test_one_that_the_source_reads_is_left_to_it(cuda, body):
    cuda.failures["launch"] = BAD_CONFIGURATION
    assert load(body, release_gil=True).run(Tensor()) == BAD_CONFIGURATION


def test_one_in_a_call_that_throws_is_not_blamed_on_the_next(cuda):
    body = 'std::thread([] { k<<<1, 1>>>(); }).join(); throw "mine"'
    module = load(body, more="int next() { return 7; }", release_gil=True)
    cuda.failures["launch"] = BAD_CONFIGURATION
    with pytest.raises(RuntimeError, match="mine"):
        module.run(Tensor())
    assert module.next() == 7


def test_the_read_may_be_in_the_other_half(cuda):
    cpp = """#include <cuda_runtime.h>
        void launch(); int run() { launch(); return cudaGetLastError(); }"""
    module = hotjit.load_inline(cpp, KERNELS + "void launch() { k<<<1, 1>>>(); }", arch="sm_90")
    cuda.failures["launch"] = BAD_CONFIGURATION
    assert module.run() == BAD_CONFIGURATION


def test_missing_code_is_raised_even_if_the_source_reads_it(cuda):
    cuda.failures["launch"] = NO_CODE
    with pytest.raises(RuntimeError, match="built for sm_90, and cuda:0 is sm_86"):
        load("k<<<1, 1>>>(); cudaGetLastError()").run(Tensor())


def test_under_hip_a_later_call_does_not_hide_it(hip):
    hip.failures["launch"] = BAD_CONFIGURATION
    launch = "k<<<1, 1>>>(); (void)hipMemset(x, 0, 4)"
    with pytest.raises(RuntimeError, match="a launch of k failed"):
        load(launch, "gfx90a").run(Tensor((ROCM, 0)))
    assert load(launch + "; return hipGetLastError()", "gfx90a").run(Tensor((ROCM, 0))) == 9


def test_hips_last_error_outlives_the_calls_that_hotjit_makes(hip):
    more = """int last() { return hipGetLastError(); }
        int allocate(hotjit::Tensor x) {
          (void)hipFree(0);
          hotjit::Tensor::EmptyLike(x);
          return hipPeekAtLastError();
        }
        int replace() { (void)hipDeviceSynchronize(); return hipGetLastError(); }"""
    module = load("(void)hipFree(x)", "gfx90a", more)
    hip.failures["hipFree"] = 17
    module.run(Tensor((ROCM, 0)))
    assert [module.last(), module.last()] == [17, 0]
    assert module.allocate(producers.Array((ROCM, 0))) == 17
    assert module.replace() == (0 if hip.success_clears_the_last_error else 17)


def test_pointers_to_two_gpus_get_one_warning_where_kernels_are_launched(recwarn):
    more = """static void launch() { k<<<1, 1>>>(); }
        void both(const float* a, std::vector<float*> b) { launch(); }
        void copy(const float* a, float* b) { cudaMemcpyAsync(b, a, 4, cudaMemcpyDefault); }
        void untyped(void* a, hotjit::Tensor b) { launch(); }"""
    module, first, second = load("", more=more), Tensor(), Tensor((CUDA, 1))
    module.both(first, [first, Tensor((producers.CUDA_MANAGED, 1))])
    module.copy(first, second)
    module.untyped(first, second)
    assert not recwarn.list
    with pytest.warns(RuntimeWarning, match=r"both\(\) .* to cuda:0 and to cuda:1") as caught:
        [module.both(first, [first, second]) for _ in range(2)]
    assert len(caught) == 1


@pytest.fixture
def drop_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)  # it would bring the real runtime
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
    monkeypatch.setenv("TVM_FFI_ROCM_ARCH_LIST", "gfx90a")

    def load(body, more="", loader="load_inline", **options):
        source = f"{KERNELS}{more}\nint run() {{ {body}; return 0; }}"
        return getattr(hotjit.tvm_ffi, loader)("m", cuda_sources=source, functions="run", **options)

    return load


@pytest.mark.parametrize("follows", ["1", "0"])
@pytest.mark.parametrize(
    ("step", "status", "advice"),
    [
        ("launch", NO_CODE, "built for sm_90, and cuda:0 is sm_86"),
        ("launch", NEW_PTX, "driver"),
        ("PushCallConfiguration", OLD_DRIVER, "driver"),
    ],
)
def test_a_drop_in_raises_for_hotjits_own_choices(
    cuda, drop_in, monkeypatch, step, status, advice, follows
):
    monkeypatch.setenv("HOTJIT_FOLLOW_STREAM", follows)
    more = "struct Guard { ~Guard() { cudaFree(0); } };"
    module = drop_in("Guard guard; k<<<1, 1>>>(); cudaGetLastError()", more)
    cuda.failures[step] = status
    with pytest.raises(Exception, match=rf"a launch of k failed: .*error {status}\).*{advice}"):
        module.run()
    assert cuda.work()[-1] == ("cudaFree", 0)


def test_a_drop_in_leaves_other_failures_to_the_source(cuda, drop_in):
    cuda.failures["launch"] = BAD_CONFIGURATION
    assert drop_in("k<<<1, 1>>>(); return cudaGetLastError()").run() == BAD_CONFIGURATION


def test_a_drop_in_prints_where_an_exception_would_end_the_process(cuda, drop_in, capfd):
    more = """static int launch() { k<<<1, 1>>>(); return cudaGetLastError(); }
        static int quietly() noexcept { return launch(); }
        extern "C" int from_c() { ops::fill<int><<<1, 1>>>(); return quietly(); }
        extern "C" void on_a_thread() { std::thread([] { k<<<1, 1>>>(); }).join(); }"""
    module = drop_in("k<<<1, 1>>>()", more)
    library = ctypes.CDLL(drop_in("k<<<1, 1>>>()", more, "build_inline"))
    cuda.failures["launch"] = NO_CODE
    assert library.from_c() == NO_CODE
    library.on_a_thread()
    assert capfd.readouterr().err.count("hotjit: error: a launch of ops::fill<int> failed") == 1
    with pytest.raises(Exception, match="a launch of k failed"):
        module.run()


@pytest.mark.parametrize(
    "body",
    [
        "std::thread(launch).join()",
        "std::thread(std::function<void()>([] { k<<<1, 1>>>(); })).join()",
        "Job job; finish(job)",
    ],
)
def test_it_does_so_behind_a_pointer_too(cuda, drop_in, capfd, body):
    more = """#include <functional>
        static void launch() { k<<<1, 1>>>(); }
        struct Job { virtual void run() { launch(); } };
        static void finish(Job& job) noexcept { job.run(); }"""
    module = drop_in(body, more)
    cuda.failures["launch"] = NO_CODE
    assert module.run() == 0
    assert "a launch of k failed" in capfd.readouterr().err


def test_a_hip_drop_in_raises_before_the_runtime_finds_no_code(hip, drop_in):
    module = drop_in("k<<<1, 1>>>()", backend="hip")
    module.run()
    hip.device = 3
    with pytest.raises(Exception, match="built for gfx90a, and rocm:3 is gfx1030"):
        module.run()
    assert len(hip.launches) == 1


def test_a_hip_drop_ins_fence_keeps_the_last_error(hip, drop_in, tmp_path):
    (tmp_path / "a.cc").write_text('extern "C" int hipFree(void*); void foreign() { hipFree(0); }')
    toolkit.run("g++", "-c", "-fPIC", tmp_path / "a.cc", "-o", tmp_path / "a.o")
    options = {"backend": "hip", "extra_ldflags": [str(tmp_path / "a.o")]}
    module = drop_in("foreign(); return hipGetLastError()", "void foreign();", **options)
    hip.failures["hipFree"] = 17
    assert module.run() == 17
