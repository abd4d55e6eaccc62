"""The per-thread default stream, for which the runtime has functions that end in _ptsz or _ptds."""

import ctypes
import sys

import hotjit
import pytest
from support import toolkit

CALLER, EVENT, PER_THREAD = 0x10, 0xE0, 2
FLAG, MACRO = "--default-stream per-thread", "CUDA_API_PER_THREAD_DEFAULT_STREAM"
KERNEL = "__global__ void k() {}\n"
SOURCE = """#include <cuda_runtime.h>
__global__ void k() {}
void run() {
  k<<<1, 1>>>();
  k<<<1, 1, 0, cudaStreamPerThread>>>();
  k<<<1, 1, 0, cudaStreamLegacy>>>();
  cudaLaunchKernel(k, 1, 1, nullptr);
  cudaLaunchConfig_t config{};
  cudaLaunchKernelEx(&config, k);
  cudaMemcpy(0, 0, 4, cudaMemcpyDeviceToHost);
  cudaMemset((void*)8, 0, 4);
  cudaStreamSynchronize(cudaStreamPerThread);
}"""


@pytest.fixture(params=["native", "drop-in"])
def load(request, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)  # it would bring the real runtime
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")

    def load(source, **options):
        options |= {"cuda_sources": source, "functions": "run", "extra_cuda_cflags": [FLAG]}
        if request.param == "native":
            return hotjit.load_inline(arch="sm_90", **options)
        return hotjit.tvm_ffi.load_inline("m", **options)

    return load


# nvcc reads the runtime's header before the source, so a #define there comes too late.
@pytest.mark.parametrize(
    ("flags", "head", "launch"),
    [
        (FLAG, "", "launch_ptsz"),
        (f"-D{MACRO}", "", "launch_ptsz"),
        ("", f"#define {MACRO}\n", "launch"),
    ],
    ids=["flag", "macro", "define"],
)
def test_on_the_default_stream_the_calls_are_nvccs(cuda, tmp_path, flags, head, launch):
    source, library = tmp_path / "a.cu", tmp_path / "reference.so"
    source.write_text(head + SOURCE)
    link = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none", "-Xlinker", cuda.path]
    toolkit.run(
        "nvcc", *flags.split(), "-arch=sm_90", "--no-compress", *link, source, "-o", library
    )
    ctypes.CDLL(library)._Z3runv()
    expected = cuda.work()
    cuda.reset()
    hotjit.load(source, arch="sm_90", extra_cuda_cflags=flags).run()
    assert cuda.work() == expected
    assert expected[:2] == [(launch, 0), (launch, PER_THREAD)]


def test_both_names_of_the_per_thread_stream_mean_the_callers(load, cuda):
    module = load(SOURCE)
    with hotjit.use_stream(CALLER, "cuda:0"):
        module.run()
    assert cuda.work() == [
        *[("launch_ptsz", stream) for stream in (CALLER, CALLER, 1, CALLER, CALLER)],
        ("cudaMemcpyAsync_ptsz", 0, 0, 4, 2, CALLER),
        ("cudaStreamSynchronize", CALLER),
        ("cudaMemsetAsync_ptsz", 8, 0, 4, CALLER),
        ("cudaStreamSynchronize_ptsz", CALLER),
    ]


def test_a_fence_leaves_the_per_thread_stream_and_orders_the_legacy_one_that_it_waits_for(cuda):
    source = "#include <thread>\nvoid run() { std::thread([] {}).join(); k<<<1, 1>>>(); }"
    module = hotjit.load_inline(cuda_sources=KERNEL + source, arch="sm_90", extra_cuda_cflags=FLAG)
    with hotjit.use_stream(CALLER, "cuda:0"):
        module.run()
    assert cuda.work() == [
        ("cudaEventRecord", EVENT, CALLER),
        ("cudaStreamWaitEvent", 0, EVENT, 0),
        ("launch_ptsz", 0),
        ("cudaEventRecord", EVENT, 0),
        ("cudaStreamWaitEvent", CALLER, EVENT, 0),
    ]


def test_a_failed_launch_is_raised(load, cuda):
    module = load(KERNEL + "void run() { k<<<1, 1>>>(); }")
    cuda.failures["launch_ptsz"] = 209
    with pytest.raises(RuntimeError, match=r"launch.* k"):
        module.run()


def test_a_cpp_source_may_define_the_macro_itself(cuda):
    source = f"#define {MACRO}\n#include <cuda_runtime.h>\nvoid run() {{ cudaMemset(0, 0, 4); }}"
    hotjit.load_inline(source, backend="cuda").run()
    assert cuda.work() == [("cudaMemset_ptds", 0, 0, 4)]
