"""HIP, with the real hiprtc and a stand-in for libamdhip64. hipcc is the reference."""

import ctypes
import struct
from pathlib import Path

import hotjit
import pytest
from support import code_object, producers, toolkit
from support.producers import ROCM, Array

KINDS = Path(__file__).parent / "sources" / "kinds.hip"
KERNEL = "__global__ void k(float* x, int n) { x[0] = x[1] / n; }\n"
CALLER = 0x10
Tensor = producers.exchange_type(CALLER)

pytestmark = pytest.mark.usefixtures("hip")


def load(source, arch="gfx90a", **options):
    return hotjit.load_inline(cuda_sources=source, arch=arch, **options)


def run(body, tensor=None, head="", **options):
    module = load(f"{head}\n{KERNEL}void run(float* x) {{ {body}; }}", **options)
    module.run(tensor or Tensor((ROCM, 0)))
    return module


@pytest.mark.parametrize(("arch", "device"), [("gfx90a", 0), ("gfx1030", 3)])
def test_a_source_launches_what_hipccs_build_does(hip, tmp_path, arch, device):
    flags = ["-std=c++17", f"--offload-arch={arch}", *["-mcumode"] * (arch == "gfx1030")]
    toolkit.run("hipcc", *flags, "-shared", "-fPIC", KINDS, "-o", tmp_path / "reference.so")
    hip.device = device
    ctypes.CDLL(tmp_path / "reference.so")._Z3runPfi(ctypes.c_void_p(0x1000), 1024)
    expected, hip.launches = hip.launches, []

    module = hotjit.load(KINDS, functions="run", extra_cuda_cflags=flags, device_compiler="hiprtc")
    module.run(Array((ROCM, device)), 1024)
    assert len(expected) == 7
    assert [a.symbol for a, b in zip(hip.launches, expected, strict=True) if a != b] == []


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("k<<<1, 1>>>(x, 1)", [("launch", CALLER)]),
        ("hipLaunchKernelGGL(k, 1, 1, 0, (hipStream_t)0x99, x, 1)", [("launch", 0x99)]),
        ("(void)hipMemset(x, 1, 4)", [("hipMemsetAsync", 0x1000, 1, 4, CALLER)]),
        (
            "(void)hipMemcpyDtoH(x, x, 4)",
            [("hipMemcpyDtoHAsync", 0x1000, 0x1000, 4, CALLER), ("hipStreamSynchronize", CALLER)],
        ),
        ("(void)hipEventRecord((hipEvent_t)5)", [("hipEventRecord", 5, CALLER)]),
    ],
)
def test_stream_0_is_the_callers(hip, body, expected):
    assert run(body).info.stream_mode == "redirect"
    assert hip.work() == expected


def test_a_memset_of_pinned_memory_still_blocks(hip):
    hip.pinned.add(0x1000)
    run("(void)hipMemset(x, 1, 4)")
    assert hip.work()[1:] == [("hipStreamSynchronize", CALLER)]


def test_work_out_of_reach_is_fenced_on_the_tensors_device(hip):
    run("std::thread([=] { k<<<1, 1>>>(x, 1); }).join()", Tensor((ROCM, 2)), release_gil=True)
    fence = ["hipEventRecord", "hipStreamWaitEvent"]
    names = [call[0] for call in hip.work()]
    assert names == ["hipSetDevice", *fence, "launch", *fence, "hipSetDevice"]


def test_a_direct_launch_converts_its_arguments_and_wants_an_amd_tensor(hip):
    module = load(KERNEL)
    module.k[2, 64](Tensor((ROCM, 0)), 7)
    assert hip.launches[0].arguments == [struct.pack("Q", 0x1000), struct.pack("i", 7)]
    assert hip.launches[0].stream == CALLER
    with pytest.raises(ValueError, match="on a ROCm GPU, got one on cuda:0"):
        module.k[1, 1](Tensor(), 7)


def test_host_code_that_links_the_runtime_is_redirected(hip):
    source = "#include <hip/hip_runtime_api.h>\nint clear(float* x) { return hipMemset(x, 0, 4); }"
    hotjit.load_inline(source, extra_ldflags="-lamdhip64").clear(Tensor((ROCM, 0)))
    assert hip.work() == [("hipMemsetAsync", 0x1000, 0, 4, CALLER)]


def test_the_runtime_names_the_full_targets_of_all_visible_gpus():
    info = load(KERNEL, arch=None, backend="hip").info
    assert info.device_code("gfx1030") != info.device_code("gfx90a:xnack-:sramecc+")


@pytest.mark.parametrize("target", ["gfx908", "gfx90a:xnack+"])
def test_a_gpu_that_the_module_has_no_code_for_is_named_with_its_targets(hip, target):
    with pytest.raises(RuntimeError) as raised:
        run("k<<<1, 1>>>(x, 1)", arch=target)
    assert f"built for {target}, and rocm:0 is gfx90a:sramecc+:xnack-" in str(raised.value)
    assert hip.launches == []


def test_a_lambda_goes_to_clang_with_its_captures(hip):
    head = """template <class F> __global__ void each(F f) { f(threadIdx.x); __syncthreads(); }
        static __device__ float scale;"""
    body = "(void)hipMemcpyToSymbol(scale, x, 4);"
    body += "each<<<1, 8>>>([x] __device__(int i) { x[i] = scale * expf(x[i]); })"
    info = run(body, head=head).info
    assert info.device_compiler == "clang"
    assert "which hiprtc cannot be told of" in info.fallback_reason
    assert hip.launches[0].arguments == [struct.pack("Q", 0x1000)]


def test_a_standard_type_has_the_hosts_layout(hip):
    head = """#include <tuple>
        __global__ void second(float* x, std::tuple<int, float> pair) { *x = std::get<1>(pair); }"""
    assert run("second<<<1, 1>>>(x, {7, 2.f})", head=head).info.device_compiler == "hiprtc"
    assert hip.launches[0].arguments[1] == struct.pack("fi", 2, 7)


@pytest.mark.parametrize("compiler", ["hiprtc", "clang"])
def test_kernels_report_what_the_code_object_says(compiler):
    source = "__global__ void k(int* x) { __shared__ int s[99]; s[*x] = 1; *x = s[x[1]]; }"
    info = load(source, device_compiler=compiler).info
    (kernel,) = info.kernels
    recorded = code_object.metadata(info.device_code("gfx90a"), kernel.symbol)
    assert (kernel.registers, kernel.shared_bytes) == (recorded[".vgpr_count"], 396)


@pytest.mark.parametrize(
    "name", ["hipLaunchCooperativeKernelMultiDevice", "hipExtLaunchMultiKernelMultiDevice"]
)
def test_launches_with_their_streams_in_an_array_are_fenced(hip, name):
    run(f"hipLaunchParams launches[2] = {{}}; (void){name}(launches, 2, 0)")
    fence = ["hipEventRecord", "hipStreamWaitEvent"]
    assert [call[0] for call in hip.work()] == [*fence, name, *fence]
