"""Tensors as arguments and results, with real NumPy, torch and JAX."""

import contextlib
import gc
import importlib
import sys
import weakref

import hotjit
import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from support import producers
from support.memory import allocated
from support.processes import run_python

SOURCE = """
#include <complex>
using hotjit::Tensor;
struct __half { short bits; };
struct __nv_bfloat16 { short bits; };
struct __nv_fp8_e4m3 { char bits; };

auto describe(Tensor x) {
  std::vector<int64_t> shape(x->shape, x->shape + x->ndim);
  std::vector<int64_t> strides(x->strides, x->strides + x->ndim);
  return std::tuple((uintptr_t)x->data, shape, strides, x.dtype(), x.is_contiguous());
}
uintptr_t raw(const DLTensor* x) { return (uintptr_t)x->data + x->byte_offset; }
uintptr_t read(const float* x) { return (uintptr_t)x; }
void write(float* x) { *x = 42; }
void write_tensor(Tensor x) { *x.data<float>() = 42; }
void typed(const bool*, const __half*, const __nv_bfloat16*, const __nv_fp8_e4m3*,
           const std::complex<float>*, const int64_t*) {}
Tensor same(Tensor x) { return x; }
Tensor doubled(const Tensor& x) {
  Tensor y = Tensor::EmptyLike(x);
  for (int64_t i = 0; i < x.numel(); ++i) y.data<float>()[i] = 2 * x.data<const float>()[i];
  return y;
}
Tensor make(std::optional<Tensor> like, std::vector<int64_t> shape, DLDataType dtype) {
  return Tensor::Empty(shape, dtype, {kDLCPU, 0});
}
std::vector<Tensor> reversed(std::vector<Tensor> items) { return {items.rbegin(), items.rend()}; }
Tensor swap(std::optional<Tensor> x) {
  static Tensor kept;
  return std::exchange(kept, x.value_or(Tensor()));
}
Tensor churn(Tensor x, const float* y, std::vector<std::string> names, int fail) {
  Tensor result = Tensor::EmptyLike(x);
  HOTJIT_CHECK(!fail) << "as asked";
  return result;
}
"""

LIBRARIES = {
    "numpy": np.array,
    "torch": lambda array: torch.from_numpy(np.array(array)),
    "jax": lambda array: jax.device_put(array, jax.devices("cpu")[0]),
}


@pytest.fixture(scope="module")
def module():
    return hotjit.load_inline(SOURCE)


def without_storage():
    tensor = torch.ones(3)
    tensor.untyped_storage().resize_(0)
    return tensor


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 0, 3), (2, 1, 3)])
def test_a_result_has_the_type_of_the_argument(module, library, shape):
    values = np.arange(np.prod(shape), dtype=np.float32).reshape(shape) + np.float32(1)
    x = LIBRARIES[library](np.asarray(values))
    y = module.doubled(x)
    assert type(y) is type(x)
    np.testing.assert_array_equal(np.asarray(y), values * 2, strict=True)
    assert module.same(x) is x


def test_views_arrive_uncopied_with_their_strides(module):
    array = np.zeros((4, 6), np.float32)
    start = array[1:].ctypes.data
    for x in (array, torch.from_numpy(array)):
        assert module.describe(x[1:, ::2]) == (start, [3, 3], [6, 2], "float32", False)
        assert module.describe(x[1:]) == (start, [3, 6], [6, 1], "float32", True)
        assert module.raw(x[1:]) == module.read(x[1:]) == start
    assert module.describe(array[0, ::-1])[2] == [-1]


def test_a_stride_that_is_never_taken_does_not_matter(module):
    array = np.zeros((4, 6), np.float32)
    for x in (array, torch.from_numpy(array)):
        assert module.read(x[:1, :3]) == module.read(x[:1].T) == array.ctypes.data
        assert module.describe(x[:0, ::2])[4]


def test_a_byte_offset_is_applied_and_null_strides_are_filled_in(module):
    x = producers.Array((producers.CPU, 0), (2, 3), data=0x1000, offset=16)
    assert module.describe(x) == (0x1010, [2, 3], [3, 1], "float32", True)
    assert module.raw(x) == module.read(x) == 0x1010
    assert not producers.exported


def test_writes_reach_the_callers_memory(module):
    parameter = torch.nn.Parameter(torch.zeros(1))
    array = np.zeros(1, np.float32)
    module.write(parameter)
    module.write(array.__dlpack__())
    assert parameter.item() == array[0] == 42


def test_none_is_a_null_pointer(module):
    assert module.read(None) == 0


def test_unusual_dtypes_match_their_pointer_types(module):
    names = ["bool", "float16", "bfloat16", "float8_e4m3fn", "complex64", "int64"]
    for tensors in (
        [torch.empty(1, dtype=getattr(torch, name)) for name in names],
        [np.empty(1, name) for name in names],
    ):
        module.typed(*tensors)
        assert [module.describe(x)[3] for x in tensors] == names
        assert [module.make(x, [1], x.dtype).dtype for x in tensors] == [x.dtype for x in tensors]
    assert module.describe(LIBRARIES["jax"](np.ones(1, jnp.bfloat16)))[3] == "bfloat16"


def test_a_read_only_tensor_can_be_read_and_not_written(module):
    for x in (
        read_only(np.zeros(1, np.float32)),
        producers.Array((producers.CPU, 0), flags=1),
        producers.Array((producers.CPU, 0), flags=2),  # a copy, so a write would be lost
    ):
        assert module.read(x) != 0
        with pytest.raises(ValueError, match=r"write\(\): argument 'x'.*read-only"):
            module.write(x)
        with pytest.raises(ValueError, match="read-only"):
            module.write_tensor(x)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: [1.0], TypeError, "expected a tensor of float32, got .*'list'"),
        (lambda: np.zeros(2), TypeError, "expected a tensor of float32, got one of float64"),
        (lambda: torch.zeros(2, dtype=torch.int32), TypeError, "got one of int32"),
        (lambda: np.array(["a"]), TypeError, "an array of str"),
        (lambda: np.zeros(2, ">f4"), ValueError, "byte order"),
        (lambda: np.zeros(4, "f4")[::2], ValueError, r"contiguous.*shape \(2\) and strides \(2\)"),
        (lambda: torch.zeros(2, 2).T, ValueError, "contiguous"),
        (lambda: np.zeros(2, "f4,u1")["f0"], ValueError, "whole elements"),
        (lambda: np.zeros(9, "u1")[1:].view("f4"), ValueError, "misaligned"),
        (lambda: torch.ones(1, dtype=torch.cfloat).conj(), ValueError, "pending conjugate"),
        (lambda: torch.ones(1, dtype=torch.cfloat).conj().imag, ValueError, "pending negation"),
        (lambda: torch.ones(1, device="meta"), ValueError, "meta"),
        (without_storage, ValueError, "no data"),
        (lambda: torch.ones(1).to_sparse(), ValueError, "storage"),
        (lambda: producers.Array((producers.CPU, 0), major=2), ValueError, "version 2"),
    ],
)
def test_a_bad_tensor_names_function_parameter_and_cause(module, make, error, message):
    with pytest.raises(error, match=rf"^read\(\): argument 'x' \(const float \*\): .*{message}"):
        module.read(make())
    assert not producers.exported


def test_data_checks_the_dtype(module):
    with pytest.raises(TypeError, match="expected a tensor of float32, got one of float64"):
        module.doubled(np.zeros(1))


def test_tensors_travel_in_containers(module):
    a, b = np.zeros(1), torch.zeros(1)
    assert [id(x) for x in module.reversed([a, b])] == [id(b), id(a)]


def test_with_no_library_the_result_speaks_dlpack(module):
    result = module.make(None, [2, 3], "float32")
    assert (type(result), result.shape, result.dtype, result.device) == (
        hotjit.Tensor,
        (2, 3),
        "float32",
        "cpu",
    )
    torch.from_dlpack(result).fill_(5)
    assert np.from_dlpack(module.doubled(result)).tolist() == [[10] * 3] * 2
    assert torch.utils.dlpack.from_dlpack(result.__dlpack__()).sum() == 30


def test_torch_allocates_its_own_results(module):
    assert module.doubled(torch.ones(2)).untyped_storage().resizable()


def test_a_kept_tensor_keeps_its_array_alive_and_no_longer(module):
    array = np.arange(3.0)
    alive = weakref.ref(array)
    assert module.swap(array) is None
    del array
    gc.collect()
    assert module.swap(None).tolist() == [0, 1, 2]
    assert alive() is None


def test_a_tensor_that_is_still_kept_at_exit_does_no_harm():
    code = f"""
        import hotjit, numpy, torch
        module = hotjit.load_inline({SOURCE!r})
        result = module.doubled(numpy.ones(1, "f4"))
        module.swap(torch.ones(1))
        del module
        print(result)"""
    assert run_python(code) == "[2.]"


def test_a_million_calls_leak_nothing_errors_included(module):
    array, tensor, names = np.ones(64, np.float32), torch.ones(64), ["a" * 50] * 3
    own = module.make(None, [64], "float32")
    watched = (array, tensor, own, names, names[0])
    calls = [(x, y, names, 0) for x, y in ((array, tensor), (tensor, own), (own, array))]
    calls += [(array, own, names, 1), (own, tensor, names, "bad")]

    def churn(count):
        for _ in range(count // len(calls)):
            for arguments in calls:
                with contextlib.suppress(RuntimeError, TypeError):
                    module.churn(*arguments)

    churn(10_000)
    before = allocated()
    references = [sys.getrefcount(x) for x in watched]
    churn(1_000_000)
    after = allocated()
    assert [sys.getrefcount(x) for x in watched] == references
    # One allocation lost in any of the five kinds of call would be 200,000 blocks, or 6 MB.
    assert after.malloc_bytes - before.malloc_bytes < 1 << 20
    assert after.python_blocks - before.python_blocks < 10_000


def test_a_kept_torch_tensor_keeps_the_storage_that_it_had():
    module = hotjit.load_inline("""
        static hotjit::Tensor kept;
        void keep(hotjit::Tensor x) { kept = x; }
        float first() { return *std::exchange(kept, {}).data<const float>(); }""")
    parameter = torch.nn.Parameter(torch.ones(1 << 24))
    module.keep(parameter)
    parameter.data = torch.zeros(3)
    assert module.first() == 1


def test_each_call_sees_its_own_tensor_though_earlier_ones_are_reused(module):
    kept = np.arange(6, dtype=np.float32).reshape(2, 3)
    module.swap(kept)
    frozen = np.zeros((4, 1), np.float32)
    frozen.flags.writeable = False
    for x in (frozen, np.zeros((5, 7), np.int8).T, np.zeros((1,) * 12), np.zeros(()), frozen):
        address, shape, strides, dtype, _ = module.describe(x)
        assert (address, tuple(shape), dtype) == (x.ctypes.data, x.shape, x.dtype.name)
        assert tuple(stride * x.itemsize for stride in strides) == x.strides
    module.write_tensor(np.zeros((4, 1), np.float32))
    with pytest.raises(ValueError, match="read-only"):
        module.write_tensor(frozen)
    assert module.swap(None) is kept


@pytest.mark.parametrize("kind", [torch.Tensor, torch.nn.Parameter])
def test_a_pending_negation_is_seen_on_just_the_tensors_that_have_one(module, kind):
    x = torch.ones(2)
    assert module.read(x.as_subclass(kind)) == x.data_ptr()
    with pytest.raises(ValueError, match="pending negation"):
        module.read(torch._neg_view(x).as_subclass(kind))


@pytest.mark.parametrize(
    ("library", "dtype"),
    [
        *(("jax.numpy", dtype) for dtype in ("int64", "uint64", "float64", "complex128")),
        ("torch", "float8_e3m4"),
    ],
)
def test_a_result_keeps_a_dtype_that_its_library_would_change_or_lacks(library, dtype):
    source = """hotjit::Tensor make(hotjit::Tensor x, DLDataType dtype) {
      return hotjit::Tensor::Empty({1}, dtype, x.device());
    }"""
    make, x = hotjit.load_inline(source).make, importlib.import_module(library).ones(1)
    assert (type(make(x, dtype)), make(x, dtype).dtype) == (hotjit.Tensor, dtype)
    assert type(make(x, "int32")) is type(make(x, "bfloat16")) is type(x)


def test_a_gpu_pointer_for_host_only_code_gets_one_warning(recwarn):
    source = "void f(const float* x) {} void g(void* x, hotjit::Tensor y) {}"
    module = hotjit.load_inline(source)
    module.f(producers.Array((producers.CUDA_MANAGED, 0)))
    module.g(producers.Array(), producers.Array())
    linked = hotjit.load_inline(source, extra_ldflags="-Wl,--no-as-needed -l:libz.so.1")
    linked.f(producers.Array())
    assert not recwarn.list
    with pytest.warns(RuntimeWarning, match="on cuda:0 as a pointer, but .* no GPU code") as caught:
        [module.f(producers.Array()) for _ in range(2)]
    assert len(caught) == 1
