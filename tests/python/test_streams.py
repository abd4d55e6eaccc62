"""Which stream a call runs on. A host-only module reports what the table says during the call."""

import ctypes
import sys
import types

import hotjit
import numpy as np
import pytest
from support import producers
from support.processes import run_python
from support.producers import CPU, CUDA, CUDA_MANAGED, ROCM, Array, OldArray

SOURCE = """
using hotjit::Tensor;
static uintptr_t entry(DLDevice device) {
  return (uintptr_t)TVMFFIEnvGetCurrentStream(device.device_type, device.device_id);
}
uintptr_t stream(DLDevice where, std::vector<Tensor> tensors = {}) { return entry(where); }
uintptr_t late(int, Tensor first, std::optional<const float*>) { return entry({kDLCUDA, 0}); }
DLDevice device(Tensor x) { return x.device(); }
Tensor like(Tensor x) { return Tensor::EmptyLike(x); }
void fail(Tensor x) { throw std::runtime_error("as asked"); }
void set(uintptr_t stream) { TVMFFIEnvSetStream(kDLCUDA, 0, (void*)stream, nullptr); }
"""


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(SOURCE)


@pytest.fixture(autouse=True)
def _nothing_is_left_behind():
    yield
    assert not producers.exported
    assert [hotjit.current_stream(name) for name in ("cuda:0", "cuda:1", "rocm:0")] == [0, 0, 0]


@pytest.fixture
def install(monkeypatch):
    def put(name, fake):
        monkeypatch.setitem(sys.modules, name, fake)
        return fake

    return put


def test_use_stream_nests_and_restores_after_an_error(module):
    with hotjit.use_stream(1, "cuda:1"):
        with pytest.raises(KeyError), hotjit.use_stream(2, "cuda:1"):
            raise KeyError(module.stream("cuda:1"))
        assert hotjit.current_stream("cuda:1") == module.stream("cuda:1") == 1
        assert hotjit.current_stream("rocm:1") == hotjit.current_stream("cpu") == 0


class Named(str):
    def __cuda_stream__(self):
        return (None, 7)


@pytest.mark.parametrize(
    "stream",
    [
        7,
        np.uint64(7),
        ctypes.c_void_p(7),
        Named("x"),
        types.SimpleNamespace(__cuda_stream__=(9, 7)),
    ],
)
def test_every_spelling_of_a_stream_works(stream):
    with hotjit.use_stream(stream):
        assert hotjit.current_stream() == hotjit.current_stream("cuda:0") == 7


@pytest.mark.parametrize(
    ("stream", "device", "error"),
    [
        ("7", None, TypeError),
        (-1, None, OverflowError),
        (1, "tpu", ValueError),
        (1, "cuda:99999", ValueError),
        (1, 2.5, TypeError),
    ],
)
def test_a_bad_stream_or_device_is_refused(stream, device, error):
    with pytest.raises(error), hotjit.use_stream(stream, device):
        pass


@pytest.mark.parametrize("attribute", ["__dlpack_c_exchange_api__", "__c_dlpack_exchange_api__"])
@pytest.mark.parametrize("as_int", [False, True])
def test_the_exchange_api_gives_the_stream_once_for_each_call(module, attribute, as_int):
    cls = producers.exchange_type(0x10, attribute, as_int)
    tensors = [cls((CUDA, 1)), cls((CUDA, 1))]
    assert module.stream("cuda:1", tensors) == 0x10
    cls.stream = 0x20
    assert module.stream("cuda:1", tensors) == 0x20
    assert cls.asked == [(CUDA, 1)] * 2
    assert tensors[0].streams == []


def test_an_exchange_api_of_another_version_is_not_called(module):
    chained, unknown = (producers.exchange_type(0x10, versions=v)() for v in ((2, 1), (2,)))
    assert module.stream("cuda:0", [chained]) == 0x10
    assert module.stream("cuda:0", [unknown]) == 0
    assert unknown.streams == [1]


@pytest.mark.filterwarnings("ignore:late.. was given a tensor on cuda")
def test_the_first_gpu_tensor_decides_wherever_it_stands(module):
    first, second = producers.exchange_type(0x10), producers.exchange_type(0x20)
    assert module.late(0, second((CPU, 0)), first()) == 0x10
    assert module.stream("cuda:0", [np.zeros(1), first(), second()]) == 0x10
    assert module.stream("cuda:0", [first((CUDA_MANAGED, 0))]) == 0x10
    assert second.asked == []


def test_a_chosen_stream_beats_the_tensors_even_if_it_is_the_default(module):
    cls = producers.exchange_type(0x10)
    for chosen in (0x30, 0):
        with hotjit.use_stream(chosen, "cuda:0"):
            assert module.stream("cuda:0", [cls()]) == chosen
    module.set(0x40)
    assert module.stream("cuda:0", [cls()]) == 0x40
    module.set(0)
    assert cls.asked == []
    with hotjit.use_stream(0x30, "cuda:1"):
        assert module.stream("cuda:0", [cls()]) == 0x10


def test_the_table_is_restored_after_an_error(module):
    with pytest.raises(RuntimeError, match="as asked"):
        module.fail(producers.exchange_type(0x10)())
    assert hotjit.current_stream("cuda:0") == 0


@pytest.mark.parametrize("cls", [Array, OldArray])
@pytest.mark.parametrize(
    ("device", "name", "default"), [(CUDA, "cuda:0", 1), (ROCM, "rocm:0", 0), (CPU, "cpu", None)]
)
def test_a_library_with_no_stream_is_told_ours_as_the_standard_spells_it(
    module, cls, device, name, default
):
    x = cls((device, 0))
    module.stream(name, [x])
    with hotjit.use_stream(0x30, name):
        module.stream(name, [x])
    assert x.streams == [default, None if device == CPU else 0x30]


def test_such_a_library_is_told_the_stream_of_a_later_argument(module):
    x = Array()
    assert module.stream("cuda:0", [x, producers.exchange_type(0x10)()]) == 0x10
    assert x.streams == [0x10]


def test_older_torch_is_asked_for_its_stream_and_never_synchronised(module, install):
    x = install("torch", producers.fake_torch(0x50)).Tensor((CUDA, 1))
    assert module.stream("cuda:1", [x]) == 0x51
    assert x.streams == []


def test_cupy_is_asked_for_its_stream_and_never_synchronised(module, install):
    x = install("cupy", producers.fake_cupy(0x60)).ndarray((CUDA, 1))
    assert module.stream("cuda:1", [x]) == 0x61
    assert x.streams == [-1]


@pytest.mark.parametrize("exchange_stream", [None, 0xBAD])
def test_rocm_torch_tensors_are_rocm_and_get_torchs_own_answer(module, install, exchange_stream):
    torch = install("torch", producers.fake_torch(0x50, hip="6.3", exchange_stream=exchange_stream))
    x = torch.Tensor((CUDA, 0))
    assert module.device(x) == "rocm:0"
    assert module.stream("rocm:0", [x]) == module.stream("cuda:0", [x]) == 0x50
    with hotjit.use_stream(0x30, "cuda:0"):
        assert module.stream("rocm:0", [x]) == 0x30
    assert module.device(module.like(x)) == "rocm:0"


def test_with_no_gpu_tensor_torchs_stream_applies_once_it_is_initialised(module, install):
    torch = install("torch", producers.fake_torch(0x50))
    torch.device = 1
    assert module.stream("cuda:1", [np.zeros(1)]) == 0x51
    with hotjit.use_stream(0x30):
        assert module.stream("cuda:1") == 0x30
    torch.initialized = False
    assert module.stream("cuda:1") == 0


def test_a_result_is_allocated_with_the_launch_stream_current(module, install):
    torch = install("torch", producers.fake_torch(0x50, exchange_stream=0x50))
    assert type(module.like(torch.Tensor())) is torch.Tensor
    for chosen in (0x30, 0):
        with hotjit.use_stream(chosen, "cuda:0"):
            module.like(torch.Tensor())
    assert (torch.allocated_on, torch.stream) == ([0x50, 0x30, 0], 0x50)


def test_a_library_with_the_exchange_api_allocates_and_adopts_the_result(module):
    cls = producers.exchange_type(0x10)
    result = module.like(cls((CUDA, 1), (2, 3)))
    assert (type(result), result.device, result.view.data) == (cls, (CUDA, 1), 0xA000)
    assert list(result.sizes) == [2, 3]


@pytest.mark.parametrize("imports", ["hotjit, tvm_ffi", "tvm_ffi, hotjit"])
def test_tvm_ffi_and_hotjit_share_one_table_in_either_import_order(imports):
    code = f"""
        import {imports}
        from support import producers
        module = hotjit.load_inline({SOURCE!r})
        newer = hotjit.load_inline("long f() {{ return (long)TVMFFIEnvGetStream(kDLCUDA, 0); }}")
        device, x = tvm_ffi.device("cuda:0"), producers.exchange_type(9)()
        def show():
            print(module.stream("cuda:0", [x]), newer.f(), hotjit.current_stream("cuda:0"),
                  tvm_ffi.get_raw_stream(device))
        with hotjit.use_stream(1, "cuda:0"):
            show()
            with tvm_ffi.use_raw_stream(device, 2):
                show()
            show()
        show()"""
    assert run_python(code).splitlines() == ["1 1 1 1", "2 2 2 2", "1 1 1 1", "9 0 0 0"]


def test_a_stream_set_before_tvm_ffi_is_imported_stays_set():
    code = """
        import hotjit
        source = "long f() { return (long)TVMFFIEnvGetStream(kDLCUDA, 0); }"
        before = hotjit.load_inline(source)
        with hotjit.use_stream(1, "cuda:0"):
            import tvm_ffi
            after = hotjit.load_inline(source + " ")
            with tvm_ffi.use_raw_stream(tvm_ffi.device("cuda:0"), 2):
                print(before.f(), after.f())
            print(before.f(), after.f())
        print(before.f(), after.f())"""
    assert run_python(code).splitlines() == ["2 2", "1 1", "0 0"]
