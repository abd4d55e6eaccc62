"""What stream 0 means inside a module, and which device a host function runs on."""

import hotjit
import pytest
from support import producers, toolkit
from support.producers import CUDA, Array

KERNEL = "__global__ void k() {}\n"
CALLER = 0x10
EVENT = 0xE0
ENTRY_FENCE = [("cudaEventRecord", EVENT, CALLER), ("cudaStreamWaitEvent", 0, EVENT, 0)]
EXIT_FENCE = [("cudaEventRecord", EVENT, 0), ("cudaStreamWaitEvent", CALLER, EVENT, 0)]
Tensor = producers.exchange_type(CALLER)


def load(body, head="", **options):
    source = f"{head}\n{KERNEL}void run(float* x) {{ {body}; }}"
    return hotjit.load_inline(cuda_sources=source, arch="sm_90", **options)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("k<<<1, 1>>>()", [("launch", CALLER)]),
        ("k<<<1, 1, 0, 0>>>()", [("launch", CALLER)]),
        ("k<<<1, 1, 0, (cudaStream_t)0x99>>>()", [("launch", 0x99)]),
        ("k<<<1, 1, 0, cudaStreamLegacy>>>()", [("launch", 1)]),
        ("cudaLaunchKernel(k, 1, 1, nullptr)", [("launch", CALLER)]),
        ("cudaLaunchCooperativeKernel(k, 1, 1, nullptr)", [("launch", CALLER)]),
        (
            "cudaLaunchConfig_t c{}; cudaLaunchKernelEx(&c, k); HOTJIT_CHECK(!c.stream);"
            "c.stream = cudaStreamPerThread; cudaLaunchKernelEx(&c, k)",
            [("launch", CALLER), ("launch", 2)],
        ),
        ("cudaMemsetAsync(x, 1, 4)", [("cudaMemsetAsync", 0x1000, 1, 4, CALLER)]),
        ("cudaMemset(x, 1, 4)", [("cudaMemsetAsync", 0x1000, 1, 4, CALLER)]),
        (
            "cudaMemcpy(x, x, 4, cudaMemcpyDeviceToDevice)",
            [("cudaMemcpyAsync", 0x1000, 0x1000, 4, 3, CALLER)],
        ),
        (
            "cudaMemcpy(x, x, 4, cudaMemcpyDeviceToHost)",
            [("cudaMemcpyAsync", 0x1000, 0x1000, 4, 2, CALLER), ("cudaStreamSynchronize", CALLER)],
        ),
        ("cudaEventRecord((cudaEvent_t)5)", [("cudaEventRecord", 5, CALLER)]),
        ("cudaStreamWaitEvent(0, (cudaEvent_t)5)", [("cudaStreamWaitEvent", CALLER, 5, 0)]),
        (
            "auto* volatile wait = cudaStreamSynchronize; wait(0)",
            [("cudaStreamSynchronize", CALLER)],
        ),
    ],
)
def test_stream_0_is_the_callers_and_any_other_is_as_written(cuda, body, expected):
    module = load(body)
    module.run(Tensor())
    assert module.info.stream_mode == "redirect"
    assert cuda.work() == expected


def test_on_the_default_stream_a_blocking_copy_stays_as_written(cuda):
    load("cudaMemcpy(x, x, 4, cudaMemcpyDeviceToHost)").run(Array())
    assert cuda.work() == [("cudaMemcpy", 0x1000, 0x1000, 4, 2)]


def test_a_memset_of_pinned_memory_still_blocks(cuda):
    cuda.pinned.add(0x1000)
    load("cudaMemset(x, 1, 4)").run(Tensor())
    assert cuda.work()[1:] == [("cudaStreamSynchronize", CALLER)]


def test_a_failed_copy_returns_its_status(cuda):
    cuda.failures["cudaMemcpyAsync"] = 17
    load("HOTJIT_CHECK_EQ(cudaMemcpy(x, x, 4, cudaMemcpyDefault), 17)").run(Tensor())
    assert len(cuda.work()) == 1


def test_the_cpp_half_is_redirected_too(cuda):
    source = "#include <cuda_runtime.h>\nvoid clear(float* x) { cudaMemset(x, 0, 4); }"
    hotjit.load_inline(source, KERNEL, arch="sm_90").clear(Tensor())
    assert cuda.work() == [("cudaMemsetAsync", 0x1000, 0, 4, CALLER)]


def test_a_static_initialiser_can_launch(cuda, unseen):
    hotjit.load_inline(
        cuda_sources=KERNEL + "static int once = (k<<<7, 1>>>(), 0);" + unseen, arch="sm_90"
    )
    assert cuda.launches[0].grid == (7, 1, 1)


def test_following_can_be_turned_off(cuda, monkeypatch):
    modules = [load("k<<<1, 1>>>()", follow_stream=False)]
    monkeypatch.setenv("HOTJIT_FOLLOW_STREAM", "0")
    for module in [*modules, load("k<<<1, 1>>>()")]:
        module.run(Tensor())
        assert module.info.stream_mode == "off"
    assert cuda.work() == [("launch", 0)] * 2


@pytest.fixture
def linked_object(tmp_path):
    (tmp_path / "foreign.cc").write_text("void foreign() {}")
    toolkit.run("g++", "-c", "-fPIC", tmp_path / "foreign.cc", "-o", tmp_path / "foreign.o")
    return {"head": "void foreign();", "extra_ldflags": tmp_path / "foreign.o"}


def test_code_that_cannot_be_redirected_is_fenced(cuda, linked_object):
    module = load("k<<<1, 1>>>(); foreign()", **linked_object)
    module.run(Tensor())
    assert module.info.stream_mode == "fence"
    assert cuda.work() == [*ENTRY_FENCE, ("launch", 0), *EXIT_FENCE]


def test_the_fence_closes_after_an_error(cuda, linked_object):
    with pytest.raises(RuntimeError, match="check failed"):
        load("k<<<1, 1>>>(); HOTJIT_CHECK(!x)", **linked_object).run(Tensor())
    assert cuda.work() == [*ENTRY_FENCE, ("launch", 0), *EXIT_FENCE]


def test_the_default_stream_and_direct_launches_need_no_fence(cuda, linked_object):
    module = load("k<<<1, 1>>>()", **linked_object)
    module.run(Array())
    module.k[1, 1, 0, CALLER]()
    assert cuda.work() == [("launch", 0), ("launch", CALLER)]


@pytest.mark.parametrize(
    ("header", "body", "mode"),
    [
        ("cublas_v2.h", "k<<<1, 1>>>()", "redirect"),
        ("cublas_v2.h", "cublasSscal(0, 1, x, x, 1)", "fence"),
        (
            "cuda.h",
            'cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", 0, 0, 0)',
            "redirect",
        ),
        ("dlfcn.h", 'dlsym(RTLD_DEFAULT, "cublasSscal_v2")', "fence"),
        ("dlfcn.h", 'dlsym(RTLD_DEFAULT, "hipblasSscal")', "fence"),
        ("thread", "std::thread([] { k<<<1, 1>>>(); }).join()", "fence"),
        ("cuda.h", 'cudaGetDriverEntryPointByVersion("cuLaunchKernel", 0, 0, 0)', "fence"),
    ],
)
def test_only_a_library_that_is_really_called_brings_the_fence(header, body, mode):
    source = f"#include <{header}>\n{KERNEL}void run(float* x) {{ {body}; }}"
    info = hotjit.build_inline(cuda_sources=source, arch="sm_90", extra_ldflags="-lcublas")
    assert info.stream_mode == mode


def test_stream_0_in_a_fenced_module_is_an_error_during_a_capture(cuda, linked_object):
    cuda.capturing.add(CALLER)
    with pytest.raises(RuntimeError, match=r"run\(\) used stream 0 during a graph capture"):
        load("k<<<1, 1>>>()", **linked_object).run(Tensor())


def test_a_fenced_module_that_names_its_stream_is_captured(cuda, linked_object, capfd):
    cuda.capturing.add(CALLER)
    body = "k<<<1, 1, 0, (cudaStream_t)TVMFFIEnvGetCurrentStream(kDLCUDA, 0)>>>()"
    load(body, **linked_object).run(Tensor())
    assert cuda.work() == [("launch", CALLER)]
    assert capfd.readouterr().err == ""


def test_foreign_work_that_cannot_know_of_a_capture_gets_one_warning(cuda, linked_object, capfd):
    cuda.capturing.add(CALLER)
    module = load("foreign()", **linked_object)
    module.run(Tensor())
    module.run(Tensor())
    assert capfd.readouterr().err.count("not captured") == 1


def test_a_call_switches_to_its_tensors_device_and_back_also_after_an_error(cuda):
    with pytest.raises(RuntimeError, match="check failed"):
        load("k<<<1, 1>>>(); HOTJIT_CHECK(!x)").run(Tensor((CUDA, 2)))
    assert cuda.work() == [("cudaSetDevice", 2), ("launch", CALLER), ("cudaSetDevice", 0)]


@pytest.mark.filterwarnings("ignore:run.. was given a tensor on cuda")
def test_a_host_only_module_never_switches_device(cuda):
    hotjit.load_inline("void run(float* x) {}").run(Tensor((CUDA, 2)))
    assert cuda.calls == []


def test_a_gpu_that_the_module_has_no_code_for_is_named_with_its_targets(cuda):
    cuda.failures["launch"] = 209
    module = load("k<<<1, 1>>>()")
    for call in (lambda: module.run(Tensor()), module.k[1, 1]):
        with pytest.raises(RuntimeError, match="built for sm_90, and cuda:0 is sm_86"):
            call()


def test_a_result_for_a_library_that_cannot_allocate_is_ordered_and_freed(cuda):
    source = (
        KERNEL + "hotjit::Tensor like(hotjit::Tensor x) { return hotjit::Tensor::EmptyLike(x); }"
    )
    module = hotjit.load_inline(cuda_sources=source, arch="sm_90")
    with hotjit.use_stream(CALLER, "cuda:0"):
        result = module.like(Array())
    assert (result.device, cuda.work()[0][0]) == ("cuda:0", "cudaMalloc")
    cuda.calls.clear()
    result.__dlpack__(stream=CALLER)
    result.__dlpack__(stream=1)
    del result
    assert cuda.work() == [*ENTRY_FENCE, ("cudaFree", 0xD000)]


def test_host_code_that_links_the_runtime_is_redirected(cuda):
    source = "#include <cuda_runtime.h>\nvoid clear(float* x) { cudaMemsetAsync(x, 0, 4); }"
    hotjit.load_inline(source, extra_ldflags="-lcudart").clear(Tensor())
    assert cuda.work() == [("cudaMemsetAsync", 0x1000, 0, 4, CALLER)]


def test_a_switch_by_the_function_itself_does_not_outlast_a_call_with_tensors(cuda):
    load("cudaSetDevice(2)").run(Tensor())
    assert cuda.device == 0


def test_a_kernel_and_thrust_stay_ordered(cuda):
    head = "#include <thrust/execution_policy.h>\n#include <thrust/fill.h>"
    module = load("k<<<1, 1>>>(); thrust::fill(thrust::device, x, x + 4, 1.f)", head)
    module.run(Tensor())
    assert module.info.stream_mode == "fence"
    assert [launch.stream for launch in cuda.launches] == [0, 1]  # both are the legacy stream
    assert cuda.work()[:2] + cuda.work()[-2:] == ENTRY_FENCE + EXIT_FENCE


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("cudaMemcpyPeer(x, 0, x, 1, 4)", "cudaMemcpyPeer"),
        ("cudaMemcpy3DPeer(0)", "cudaMemcpy3DPeer"),
    ],
)
def test_a_blocking_peer_copy_stays_as_written_to_order_itself_with_other_devices(cuda, body, name):
    load(body).run(Tensor())
    assert cuda.work() == [*ENTRY_FENCE, (name,), *EXIT_FENCE]
