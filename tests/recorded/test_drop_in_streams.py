"""Stream 0 inside a module that TVM FFI calls. torch's modules have the same thunks."""

import sys

import hotjit
import pytest
from support import toolkit

CALLER, EVENT = 0x10, 0xE0
ENTRY_FENCE = [("cudaEventRecord", EVENT, CALLER), ("cudaStreamWaitEvent", 0, EVENT, 0)]
EXIT_FENCE = [("cudaEventRecord", EVENT, 0), ("cudaStreamWaitEvent", CALLER, EVENT, 0)]


@pytest.fixture
def run(monkeypatch, cuda):
    monkeypatch.setitem(sys.modules, "torch", None)  # it would bring the real runtime
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
    import tvm_ffi

    def run(body, head="", **options):
        source = f"{head}\n__global__ void k() {{}}\nvoid run() {{ {body}; }}"
        module = hotjit.tvm_ffi.load_inline("m", cuda_sources=source, functions="run", **options)
        with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), CALLER):
            module.run()
        return cuda.work()

    return run


@pytest.fixture
def foreign(tmp_path):
    (tmp_path / "foreign.cc").write_text(
        'extern "C" int cudaFree(void*); void foreign() { cudaFree(0); }'
    )
    toolkit.run("g++", "-c", "-fPIC", tmp_path / "foreign.cc", "-o", tmp_path / "foreign.o")
    return {"head": "void foreign();", "extra_ldflags": [str(tmp_path / "foreign.o")]}


def test_stream_0_is_tvm_ffis_current_stream(run):
    body = """k<<<1, 1>>>(); k<<<1, 1, 0, cudaStreamLegacy>>>();
        cudaMemset((void*)8, 0, 4); cudaMemcpy(0, 0, 4, cudaMemcpyDeviceToHost);
        cudaStreamSynchronize((cudaStream_t)TVMFFIEnvGetCurrentStream(kDLCUDA, 0))"""
    assert run(body) == [
        ("launch", CALLER),
        ("launch", 1),
        ("cudaMemsetAsync", 8, 0, 4, CALLER),
        ("cudaMemcpyAsync", 0, 0, 4, 2, CALLER),
        *[("cudaStreamSynchronize", CALLER)] * 2,
    ]


def test_following_can_be_turned_off(run, monkeypatch):
    monkeypatch.setenv("HOTJIT_FOLLOW_STREAM", "0")
    assert run("k<<<1, 1>>>()") == [("launch", 0)]


def test_each_call_of_foreign_code_is_fenced(run, foreign):
    work = run("std::string cleans_up(99, 'x'); k<<<1, 1>>>(); foreign(); k<<<1, 1>>>()", **foreign)
    assert work == [
        ("launch", CALLER),
        *ENTRY_FENCE,
        ("cudaFree", 0),
        *EXIT_FENCE,
        ("launch", CALLER),
    ]


def test_foreign_code_during_a_capture_gets_one_warning(run, foreign, cuda, capfd):
    cuda.capturing.add(CALLER)
    assert run("foreign(); foreign()", **foreign) == [("cudaFree", 0)] * 2
    assert capfd.readouterr().err.count("not captured") == 1


def test_a_runtime_call_with_no_asynchronous_form_is_fenced(run):
    work = run("cudaMemcpy2DArrayToArray(0, 0, 0, 0, 0, 0, 0, 0)")
    assert work == [*ENTRY_FENCE, ("cudaMemcpy2DArrayToArray",), *EXIT_FENCE]


@pytest.mark.parametrize(
    "body",
    [
        "foreign()",
        "std::string cleans_up(99, 'x'); foreign(); foreign()",
        "try { foreign(); } catch (int) {}",
    ],
)
def test_the_fence_closes_when_the_call_throws(run, cuda, tmp_path, body):
    source = '#include <stdexcept>\nvoid foreign() { throw std::runtime_error("thrown"); }'
    (tmp_path / "foreign.cc").write_text(source)
    toolkit.run("g++", "-c", "-fPIC", tmp_path / "foreign.cc", "-o", tmp_path / "foreign.o")
    with pytest.raises(Exception, match="thrown"):
        run(body, "void foreign();", extra_ldflags=[str(tmp_path / "foreign.o")])
    assert cuda.work() == ENTRY_FENCE + EXIT_FENCE


def test_a_peer_copy_is_fenced_on_every_device_that_has_a_stream(run):
    import tvm_ffi

    with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:2"), CALLER):
        work = run("cudaMemcpyPeer(0, 0, 0, 2, 4)")
    there, back = ("cudaSetDevice", 2), ("cudaSetDevice", 0)
    assert work == [
        *(*ENTRY_FENCE, there, *ENTRY_FENCE, back),
        ("cudaMemcpyPeer",),
        *(*EXIT_FENCE, there, *EXIT_FENCE, back),
    ]


def test_the_objects_of_two_modules_link_into_one_library_without_hotjit(
    run, cuda, foreign, tmp_path
):
    import tvm_ffi

    objects = [
        hotjit.tvm_ffi.build_inline(
            name,
            cuda_sources=f"""void foreign(); __global__ void {name}_kernel() {{}}
                void {name}() {{ {name}_kernel<<<1, 1>>>(); foreign(); }}""",
            functions=name,
            output=f"{name}.o",
            build_directory=str(tmp_path),
        )
        for name in ("first", "second")
    ]
    libraries = [*foreign["extra_ldflags"], cuda.path, tvm_ffi.libinfo.find_libtvm_ffi()]
    toolkit.run("g++", "-shared", "-Wl,-z,defs", *objects, *libraries, "-o", tmp_path / "both.so")
    module = tvm_ffi.load_module(str(tmp_path / "both.so"))
    with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), CALLER):
        module.first()
        module.second()
    assert cuda.work() == [("launch", CALLER), *ENTRY_FENCE, ("cudaFree", 0), *EXIT_FENCE] * 2


def test_a_call_is_fenced_only_while_no_file_of_the_module_defines_it(run, foreign, cuda):
    assert run("foreign()", cpp_sources="void run();", **foreign)[:2] == ENTRY_FENCE
    cuda.reset()
    own = "void run(); void foreign() {}"
    assert run("foreign()", cpp_sources=own, head=foreign["head"]) == []


def test_a_lazy_kernel_follows_the_stream_and_raises_its_error(run, cuda, monkeypatch):
    monkeypatch.setenv("HOTJIT_LAZY_KERNELS", "1")
    assert run("k<<<7, 1>>>()") == [("launch", CALLER)]
    assert [call[0] for call in cuda.calls].count("__cudaRegisterFunction") == 1
    with pytest.raises(RuntimeError, match="undeclared"):
        run("void bad(); bad(); } __global__ void b() { undeclared; } void bad() { b<<<1, 1>>>()")
