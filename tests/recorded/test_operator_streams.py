"""Operators on a GPU. JAX's handler is called as XLA would: on device 2, and its stream 0x51."""

import ctypes
import struct
from pathlib import Path

import hotjit
import jax
import pytest
from hotjit import _core
from hotjit._operators.operation import Operation

SOURCE = """
using hotjit::Tensor;
template <class T> __global__ void copy(const T* x, T* y) { *y = *x; }
Tensor direct(Tensor x, cudaStream_t stream) {
  auto y = Tensor::ZerosLike(x);
  copy<<<1, 1>>>(x.data<const float>(), y.data<float>());
  copy<<<2, 1, 0, stream>>>(x.data<const float>(), y.data<float>());
  return y;
}
Tensor through_temporary(Tensor x) {
  auto temporary = Tensor::EmptyLike(x), y = Tensor::EmptyLike(x);
  copy<<<1, 1>>>(temporary.data<const float>(), y.data<float>());
  return y;
}
void without_const(Tensor x) { copy<<<1, 1>>>(x.data<float>(), x.data<float>()); }
"""
X, Y = 0x1000, 0x2000


@pytest.fixture
def module():
    return hotjit.load_inline(cuda_sources=SOURCE, arch="sm_90")


@pytest.fixture
def frame():
    path = Path(__file__).with_name("xla_frame.cpp")
    return hotjit.load(path, extra_include_paths=[jax.ffi.include_dir()])


@pytest.fixture
def handler():
    read_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return read_capsule(("PyCapsule_GetPointer", ctypes.pythonapi))(_core.xla_handler("cuda"), None)


@pytest.fixture
def run(monkeypatch, frame, handler):
    events = []

    def ffi_call(name, types, **options):
        def call(*arrays, **attributes):
            arguments = [(address, [3]) for address, _ in zip([X, Y], arrays, strict=False)]
            results = [(Y, each.shape) for each in types]
            events.extend(frame.call(handler, arguments, results, sorted(attributes.items())))
            return [jax.numpy.zeros(each.shape) for each in types]

        return call

    def run(operator, count=1):
        operator(*[jax.numpy.ones(3)] * count)
        return events

    monkeypatch.setattr(jax.ffi, "ffi_call", ffi_call)
    return run


def addresses(launch):
    return [struct.unpack("Q", argument)[0] for argument in launch.arguments]


def test_a_function_runs_on_xlas_stream_and_device_in_its_buffers(module, run, cuda):
    assert run(hotjit.jax.op(module.direct)) == []
    assert [(each.stream, each.device, addresses(each)) for each in cuda.launches] == [
        (0x51, 2, [X, Y])
    ] * 2
    assert ("cudaMemsetAsync", Y, 0, 12, 0x51) in cuda.calls
    assert cuda.device == 0


def test_a_temporary_is_xlas_too_and_a_misplaced_result_is_copied_on_the_stream(module, run, cuda):
    assert run(hotjit.jax.op(module.through_temporary)) == ["allocate 12", "free 12"]
    assert addresses(*cuda.launches) == [Y, 0x9000]
    assert [call for call in cuda.calls if "Memcpy" in call[0] or "Malloc" in call[0]] == [
        ("cudaMemcpyAsync", Y, 0x9000, 12, 4, 0x51)
    ]


def test_an_error_of_xlas_keeps_its_text(run, cuda):
    source = """__global__ void k() {}
        void f(hotjit::Tensor x) { hotjit::Tensor::Empty({1 << 30}, x.dtype(), x.device()); }"""
    (error,) = run(hotjit.jax.op(hotjit.load_inline(cuda_sources=source, arch="sm_90").f))
    assert "XLA has no more memory" in error


def test_a_kernel_template_gets_its_launch(module, run, cuda):
    assert run(hotjit.jax.op(module.copy, launch=lambda a: (len(a["x"]), 32, 8)), count=2) == []
    (launch,) = cuda.launches
    assert (launch.grid, launch.block, launch.shared_bytes) == ((3, 1, 1), (32, 1, 1), 8)
    assert (launch.stream, addresses(launch)) == (0x51, [X, Y])


def test_a_writable_pointer_is_refused_until_the_user_has_listed_the_writes(module, run, cuda):
    (error,) = run(hotjit.jax.op(module.without_const))
    assert "argument 'x' (Tensor): the function takes a writable pointer" in error
    assert not cuda.launches
    assert run(hotjit.jax.op(module.without_const, mutates=())) == [error]
    assert len(cuda.launches) == 1


def test_host_code_is_not_given_a_gpus_memory(run):
    (error,) = run(hotjit.jax.op(hotjit.load_inline("void f(const float* x) {}").f))
    assert "the module has no GPU code, got one on cuda:2" in error


def test_an_older_xla_is_told_a_version_that_it_knows(frame, handler):
    assert [frame.query(handler, version) for version in (None, 1)] == [1, 1]
    assert 1 <= frame.query(handler, 1000) < 1000


def test_a_call_with_no_tensor_ignores_a_chosen_stream(cuda):
    """It is called as torch's Python kernel calls it. torch itself cannot load the stand-in."""
    source = "__global__ void k() {} void f(DLDevice device) { k<<<1, 1>>>(); }"
    operation = Operation(hotjit.load_inline(cuda_sources=source, arch="sm_90").f, *[None] * 4)
    target = operation.make_target(operation.native.choose([None], None, None))
    with hotjit.use_stream(0x77, "cuda:0"), hotjit.use_stream(0x78, "cuda:1"):
        for device in ("cpu", "cuda:1"):
            _core.TargetMemo().run([device], lambda: (target, None))
    assert [(each.stream, each.device) for each in cuda.launches] == [(0, 0), (0, 1)]
