"""A native module and a drop-in's have one fence, and finish blocking calls in one way."""

import functools
import sys

import hotjit
import pytest
from support import toolkit

CALLER, OTHER, EVENT, ADDRESS = 0x10, 0x20, 0xE0, 0x1000
ENTRY_FENCE = [("cudaEventRecord", EVENT, CALLER), ("cudaStreamWaitEvent", 0, EVENT, 0)]
EXIT_FENCE = [("cudaEventRecord", EVENT, 0), ("cudaStreamWaitEvent", CALLER, EVENT, 0)]
MEMSET, WAIT = ("cudaMemsetAsync", ADDRESS, 0, 4, CALLER), ("cudaStreamSynchronize", CALLER)
FOREIGN = """
extern "C" int cudaFree(void*), cudaSetDevice(int);
void foreign() { cudaFree(0); }
void switch_device() { cudaSetDevice(2); }
void call_back(void (*function)()) { function(); }
"""


@pytest.fixture(params=["native", "drop-in"])
def kind(request):
    return request.param


@pytest.fixture
def load(kind, monkeypatch):
    """Returns a function that calls `body` with CALLER as the stream of `device`."""
    monkeypatch.setitem(sys.modules, "torch", None)  # it would bring the real runtime
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
    monkeypatch.setenv("TVM_FFI_ROCM_ARCH_LIST", "gfx90a")

    def load(body, head="", backend="cuda", device=None, **options):
        if kind == "native":
            arch = "sm_90" if backend == "cuda" else "gfx90a"
            loader = functools.partial(hotjit.load_inline, arch=arch)
        else:
            loader = functools.partial(hotjit.tvm_ffi.load_inline, "m")
        source = f"{head}\n__global__ void k() {{}}\nvoid run() {{ {body}; }}"
        module = loader(cuda_sources=source, functions="run", backend=backend, **options)

        def run():
            with hotjit.use_stream(CALLER, device or ("cuda:0" if backend == "cuda" else "rocm:0")):
                module.run()

        return run

    return load


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    folder = tmp_path_factory.mktemp("foreign")
    (folder / "foreign.cc").write_text(FOREIGN)
    toolkit.run("g++", "-c", "-fPIC", folder / "foreign.cc", "-o", folder / "foreign.o")
    head = "void foreign(); void switch_device(); void call_back(void (*)());"
    return {"head": head, "extra_ldflags": [str(folder / "foreign.o")]}


@pytest.fixture
def clear(load):
    return load(f"cudaMemset((void*){ADDRESS}, 0, 4)")


def test_the_fence_closes_on_the_device_and_stream_that_it_opened_on(load, foreign, cuda):
    with hotjit.use_stream(OTHER, "cuda:2"):
        load("switch_device()", **foreign)()
    there, back = ("cudaSetDevice", 2), ("cudaSetDevice", 0)
    assert cuda.work() == [*ENTRY_FENCE, there, back, *EXIT_FENCE, there]


def test_fences_nest_however_deep_foreign_code_calls_back(kind, load, foreign, cuda):
    head = foreign["head"] + "static int left; static void go() { if (left--) call_back(go); }"
    load("left = 40; go()", **foreign | {"head": head})()
    depth = 1 if kind == "native" else 40
    assert cuda.work() == ENTRY_FENCE * depth + EXIT_FENCE * depth


@pytest.mark.parametrize(
    ("was_capturing", "expected"),
    [(False, [*ENTRY_FENCE, ("cudaFree", 0)]), (True, [("cudaFree", 0), *EXIT_FENCE])],
)
def test_fenced_code_may_begin_or_end_a_capture(
    load, foreign, cuda, monkeypatch, was_capturing, expected
):
    cuda.capturing = {CALLER} if was_capturing else set()
    toggle = lambda _: cuda.capturing.symmetric_difference_update({CALLER})  # noqa: E731
    monkeypatch.setattr(cuda, "on_Free", toggle, raising=False)
    load("foreign()", **foreign)()
    assert cuda.work() == expected


def test_a_fence_that_fails_says_so_and_waits_for_no_unrecorded_event(
    kind, load, foreign, cuda, capfd, unseen
):
    message = "cannot order one stream after another: the recorder's error (error 17)"
    run = load("foreign()" + unseen, **foreign)
    cuda.failures["cudaEventRecord"] = 17
    if kind == "native":
        with pytest.raises(RuntimeError) as raised:
            run()
        assert str(raised.value) == message
    else:
        run()
        assert capfd.readouterr().err == f"hotjit: error: {message}\n"
    names = [call[0] for call in cuda.calls]
    assert "cudaStreamWaitEvent" not in names
    assert names.count("cudaEventDestroy") == names.count("cudaEventRecord") > 0


@pytest.mark.parametrize("capturing", [set(), {CALLER}])
def test_a_memset_waits_for_pinned_memory_alone_unless_a_drop_in_captures_it(
    kind, clear, cuda, capturing
):
    cuda.capturing = capturing
    clear()
    cuda.pinned.add(ADDRESS)
    clear()
    waits = [] if kind == "drop-in" and capturing else [WAIT]
    assert cuda.work() == [MEMSET, MEMSET, *waits]


def test_a_memset_of_unknown_memory_waits_unless_that_would_end_a_capture(clear, cuda):
    cuda.failures["cudaPointerGetAttributes"] = 1
    clear()
    cuda.capturing.add(CALLER)
    clear()
    assert cuda.work() == [MEMSET, WAIT, MEMSET]


def test_a_memset_of_nothing_does_not_end_a_capture(load, cuda):
    cuda.capturing.add(CALLER)
    load("cudaMemset(nullptr, 0, 0)")()
    assert cuda.work() == [("cudaMemsetAsync", 0, 0, 0, CALLER)]


def test_a_hip_memset_knows_device_memory_by_its_own_releases_number(load, hip):
    clear = load(f"(void)hipMemset((void*){ADDRESS}, 0, 4)", backend="hip")
    clear()
    hip.pinned.add(ADDRESS)
    clear()
    assert [call[0] for call in hip.work()] == [*["hipMemsetAsync"] * 2, "hipStreamSynchronize"]


def test_an_amd_gpu_takes_its_own_stream_before_the_one_set_for_cuda(load, hip):
    run = load("k<<<1, 1>>>()", backend="hip", device="cuda:0")
    run()
    with hotjit.use_stream(OTHER, "rocm:0"):
        run()
    assert hip.work() == [("launch", CALLER), ("launch", OTHER)]


def test_without_a_current_device_stream_0_stays_as_written(load, cuda):
    run = load("k<<<1, 1>>>()")
    cuda.failures["cudaGetDevice"] = 100
    run()
    assert cuda.work() == [("launch", 0)]
