"""torch's operators, called eagerly."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import hotjit
import pytest
import torch
from hotjit.torch import op
from support import processes
from torch.testing import assert_close

SOURCE = Path(__file__).with_name("functions.cpp").read_text()


@pytest.fixture
def mod(load):
    return load(SOURCE)


def schema(operator):
    return str(operator._schema).removeprefix(operator.name())


def python_frames_in(call):
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return set(frames) - {"<lambda>", "__call__"}


def test_the_schema_comes_from_the_signature(mod):
    assert isinstance(op(mod.scale), torch._ops.OpOverload)
    assert schema(op(mod.scale)) == "(Tensor x, float by=2.) -> Tensor"
    assert schema(op(mod.add_into)) == "(Tensor x, Tensor(a1!) y, SymInt n) -> ()"
    assert schema(op(mod.count_up)) == "(Tensor(a0!)[] counters) -> ()"
    assert schema(op(mod.square_in_place, mutates=["x"])) == "(Tensor(a0!) x) -> Tensor"
    assert schema(op(mod.halves)) == "(Tensor x) -> Tensor[]"
    assert schema(op(mod.repeat)) == (
        "(Tensor x, float plus, *, ScalarType? T=None, int? kTimes=None) -> Tensor"
    )
    assert schema(op(mod.everything)) == (
        "(Tensor x, Tensor? bias, Tensor[] more, SymInt[] sizes, float[] range, "
        'str mode="abc", bool flag=True, SymInt? times=None, float? gain=None, '
        "Tensor? extra=None) -> (Tensor, Tensor, Tensor?)"
    )


def test_every_kind_of_argument_and_result_arrives(mod):
    x, everything = torch.ones(2), op(mod.everything)
    y, size, zeros = everything(x, None, [], [1], (1, 3))
    assert (y.tolist(), size.item(), size.dtype, zeros.tolist()) == ([5], 3, torch.int32, [0, 0])
    y, size, none = everything(x, x, [x, x], [2], (0, 0), "é", False, 10, extra=x, gain=0.5)
    assert (y.tolist(), size.item(), none) == ([14.5, 0], 2, None)
    assert_close(op(mod.made)(2, torch.bfloat16, "cpu"), torch.zeros(2, dtype=torch.bfloat16))
    assert_close(op(mod.halves)(x), [x / 2, x / 4])
    assert_close(op(mod.total)(x, 2), torch.tensor(2.0))
    assert op(mod.total)(None, 0) == 0
    assert op(mod.scale)(torch.ones(0, 3)).shape == (0, 3)


@pytest.mark.parametrize(
    "default",
    ["double a = 1e-6f", "float a = .1", "long a = -5", "long a = 1l << 62", "int a = 2.5"],
)
def test_a_default_is_that_of_a_direct_call(load, default):
    function = load(f"double f(const float* x, {default}) {{ return a; }}").f
    assert op(function)(torch.ones(1)).item() == function(torch.ones(1))


@pytest.mark.parametrize("text", [r"a\\b", r"\n", "é", "it's", "", r"\x01"])
def test_so_is_a_string(load, text):
    function = load(f'int f(const float* x, std::string s = "{text}") {{ return s.size(); }}').f
    assert op(function)(torch.ones(1)).item() == function(torch.ones(1))


def test_a_vector_of_cudas_is_a_list(load):
    source = "float f(const float* x, int3 a, float2 b) { return a.x + 10 * a.z + b.y; }"
    operator = op(load("", cuda_sources=source, arch="sm_90").f)
    assert schema(operator) == "(Tensor x, SymInt[] a, float[] b) -> Tensor"
    assert operator(torch.ones(1), (1, 2, 3), [0, 0.5]) == 31.5
    with pytest.raises(ValueError, match=r"argument 'a'.* 3 items"):
        operator(torch.ones(1), (1, 2), [0, 0.5])


def test_tensors_arrive_contiguous_and_writes_go_back(mod):
    x = torch.arange(6.0).view(2, 3)
    assert_close(op(mod.scale)(x.T), 2 * x.T)
    assert_close(op(mod.scale)(torch._neg_view(x)), -2 * x)
    assert_close(op(mod.product)(x[:, 1], x[0, :1].expand(2)), torch.zeros(2))
    op(mod.add_into)(torch.ones(1).expand(2), x[:, 0], 2)
    assert x.tolist() == [[1, 1, 2], [4, 4, 5]]
    with pytest.raises(ValueError, match="share memory"):
        op(mod.count_up)([x[:, 0], x[:, 0]])


def test_a_write_bumps_the_version_and_a_read_does_not(mod):
    x, y = torch.ones(2), torch.ones(2)
    op(mod.add_into)(x, y, 2)
    assert (x._version, y._version > 0) == (0, True)
    with torch.inference_mode():
        z = torch.ones(2)
        op(mod.count_up)([z, y])
        assert (z[0], y[0], op(mod.scale)(z)[0]) == (2, 3, 4)


def test_results_are_new_tensors(mod):
    x = torch.ones(2, 3)
    results = [x, *op(mod.aliases)(x), op(mod.transposed, out=lambda x: x.T)(x)]
    assert len({each.data_ptr() for each in results}) == 5
    assert_close(results[1:], [x, 2 * x, 2 * x, x.T])
    assert results[-1].is_contiguous()
    running_sum = op(mod.running_sum, out=lambda x: x)
    first, second = running_sum(x), running_sum(x)
    assert_close(second, first + x)


@pytest.mark.parametrize("name", ["square_in_place", "clear_by_address"])
def test_a_write_that_was_not_declared_is_undone_and_reported(mod, name):
    x = torch.full([2], 3.0)
    with pytest.raises(ValueError, match=r"argument 'x'.* writes it; name it in mutates="):
        op(mod[name])(x)
    assert x.tolist() == [3, 3]
    op(mod[name], mutates="x")(x)
    assert x[0] != 3


def test_a_writable_pointer_that_only_reads_is_no_write(mod):
    x = torch.ones(1)
    assert (op(mod.read_without_const)(x), x._version) == (2, 0)


@pytest.mark.parametrize(
    ("out", "declared"),
    [
        (lambda x: x, r"float32 of shape \(3\)"),
        (lambda x: x[:2].double(), r"float64 of shape \(2\)"),
        (lambda x: None, "None"),
    ],
)
def test_a_result_that_contradicts_out_is_an_error(mod, out, declared):
    with pytest.raises(RuntimeError, match=rf"float32 of shape \(2\).* declared {declared}"):
        op(mod.positives, out=out)(torch.tensor([1.0, 2, -1]))


def test_it_is_one_at_every_call_and_for_every_argument_that_out_reads(mod):
    positives = op(mod.positives, out=lambda x: SimpleNamespace(shape=x.shape, dtype=x.dtype))
    assert positives(torch.ones(2)).shape == (2,)
    with pytest.raises(RuntimeError, match="declared"):
        positives(torch.tensor([1.0, -1]))
    scale = op(mod.scale, out=lambda x, by: x.new_empty(int(by)))
    assert scale(torch.ones(2), 2).shape == (2,)
    with pytest.raises(RuntimeError, match="declared"):
        scale(torch.ones(2), 3)


def test_out_may_name_a_device_but_a_tensor_on_the_cpu_does_not(mod):
    def on_cpu(x):
        return SimpleNamespace(shape=x.shape, dtype=x.dtype, device=torch.device("cpu"))

    operators = [op(mod.positives, out=out) for out in (on_cpu, lambda x: torch.empty(x.shape))]
    with torch._subclasses.FakeTensorMode():
        x = torch.empty(2, device="cuda")
        assert [each(x).device.type for each in operators] == ["cpu", "cuda"]


def test_a_size_that_the_source_truncates_is_an_error_too(load):
    source = """hotjit::Tensor f(hotjit::Tensor x, long n) {
      return hotjit::Tensor::Empty({int(n)}, x.dtype(), x.device()); }"""
    with pytest.raises(RuntimeError, match=r"shape \(1\).* declared .*\(4294967297\)"):
        op(load(source).f)(torch.ones(1), 2**32 + 1)


def test_a_template_is_instantiated_for_each_call(mod):
    repeat = op(mod.repeat)
    for _ in range(2):
        assert_close(repeat(torch.ones(2), 0.5), torch.full([2], 1.5))
        assert_close(repeat(torch.tensor([1, 2]), 3, kTimes=2), torch.tensor([4, 5, 4, 5]))
        assert repeat(torch.tensor([1, 2]), 3, kTimes=3).shape == (6,)
    with pytest.raises(TypeError, match="expected an integer, got a float"):
        repeat(torch.tensor([1]), 0.5)
    with pytest.raises(OverflowError, match=r"below 2\*\*53"):
        repeat(torch.tensor([1]), 2**53 + 1)
    assert_close(op(mod["repeat<float, 2>"])(torch.ones(1), 1), torch.full([2], 2.0))


def test_a_number_chooses_the_instantiation_that_a_direct_call_would(mod):
    for value in (3, 3.0, True):
        assert op(mod.full)(2, value).dtype == torch.from_dlpack(mod.full(2, value)).dtype
    op(mod.set_first)(flags := torch.zeros(2, dtype=torch.bool), True)
    assert flags.tolist() == [True, False]


@pytest.mark.parametrize("key", ["n", lambda a: a["x"].numel(), lambda a: int(a["x"].sum())])
def test_a_tuned_function_is_tuned_for_each_key(mod, empty_cache, key):
    tuned = hotjit.autotune(mod.negate, {"kStep": [1, 2]}, key=key)
    negate = op(tuned)
    for count, n in enumerate([3, 3, 5]):
        x, y = torch.ones(n), torch.zeros(n)
        negate(x, y, n)
        assert_close(y, -x)
        assert (len(tuned.trials), x._version) == (2 if count < 2 else 4, 0)


def test_errors_keep_their_types(mod):
    x = torch.ones(1)
    with pytest.raises(ValueError, match="not that"):
        op(mod.fail)(x, 0)
    with pytest.raises(RuntimeError, match="no std::exception"):
        op(mod.fail)(x, 1)
    with pytest.raises(RuntimeError, match=r"how == 2 \(3 vs. 2\): nor that"):
        op(mod.fail)(x, 3)
    with pytest.raises(TypeError, match=r"add_into\(\): argument 'y'.* float32, got one of int64"):
        op(mod.add_into)(x, x.long(), 1)
    with pytest.raises(OverflowError, match="argument 'n'"):
        op(mod.total)(x, -(2**63))
    with pytest.raises(ZeroDivisionError):
        op(mod.positives, out=lambda x: 1 / 0)(x)
    with pytest.raises(TypeError, match="argument 'x': expected a dense tensor"):
        op(mod.scale)(x.to_sparse())


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("with_struct", {}, TypeError, "parameter 'options' is a 'Options'"),
        ("with_text", {}, TypeError, "it returns a 'std::string'"),
        ("positives", {}, ValueError, "'count' may be changed here. Pass out="),
        ("scale", {"mutates": ["by"]}, ValueError, "has no tensor 'by'; it has x"),
        ("scale", {"name": "scale"}, ValueError, "'namespace::name'"),
        ("scale", {"name": "a::b(Tensor y)"}, ValueError, "'namespace::name'"),
        ("scale", {"out": torch.ones(1)}, TypeError, "out must be a function"),
        ("scale", {"launch": print}, TypeError, "takes no launch="),
        ("scale", {"name": "mine::name"}, ValueError, "an attribute of torch's own"),
        ("counted_halves", {}, TypeError, "writes an argument and returns a list"),
        ("add_into", {"out": print}, TypeError, "returns nothing"),
    ],
)
def test_what_cannot_be_an_operator_is_refused(name, options, error, message):
    with pytest.raises(error, match=message):
        op(hotjit.load_inline(SOURCE)[name], **options)


def test_so_is_a_function_of_pythons():
    with pytest.raises(TypeError, match="expected a function or a kernel of a module"):
        op(len)


def test_a_kernel_needs_its_launch_and_a_gpus_tensors(load):
    kernel = load("", cuda_sources="__global__ void k(float* x, int n) {}", arch="sm_90").k
    with pytest.raises(TypeError, match="needs launch="):
        op(kernel)
    with pytest.raises(ValueError, match=r"argument 'x'.* on a CUDA GPU"):
        op(kernel, launch=lambda a: (len(a["x"]), a["n"]))(torch.ones(2), 32)
    with pytest.raises(ValueError, match="its library's stream"):
        op(kernel, launch=lambda a: (1, 1, 0, 5))(torch.ones(2), 32)


def test_a_call_goes_through_no_python():
    mod = hotjit.load_inline(SOURCE)
    scale = op(mod.scale, backward=lambda grad, result, x, by: grad * by)
    weight = torch.ones(3, requires_grad=True)
    for size in (1, 2):
        assert python_frames_in(lambda size=size: scale(torch.ones(size, 2).T)) == set()
    with torch.no_grad():
        assert python_frames_in(lambda: scale(weight)) == set()
    assert python_frames_in(lambda: scale(weight))
    tuned = op(hotjit.autotune(mod.negate, {"kStep": [1, 2]}, key="n"))
    with_out, repeat, x = op(mod.scale, out=lambda x, by: x), op(mod.repeat), torch.ones(2)
    for call in [
        lambda by: with_out(x, by),
        lambda by: repeat(torch.ones(by), by),
        lambda by: tuned(x, torch.ones(1 + by), 2),
    ]:
        assert python_frames_in(lambda call=call: call(1))
        assert python_frames_in(lambda call=call: call(2)) == set()


def test_modes_and_subclasses_see_the_call(mod):
    scale, seen = op(mod.scale), []

    class Mode(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args, kwargs=None):
            seen.append(function)
            return function(*args, **(kwargs or {}))

    x = torch.ones(2, 2)
    with Mode():
        y = scale(x)
    assert seen == [scale]
    assert_close([y, torch.vmap(scale)(x), torch.func.functionalize(scale)(x)], [2 * x] * 3)
    with torch.autocast("cpu"):
        assert_close(scale(torch.nn.Parameter(x, False)), 2 * x)


def test_threads_call_and_settle_at_once(mod):
    scale, start = op(mod.scale, out=lambda x: x), threading.Barrier(4)

    def work(seed):
        start.wait()
        return [scale(torch.ones(1 + (seed + i) % 50), i).sum().item() for i in range(200)]

    with ThreadPoolExecutor(4) as pool:
        for seed, sums in enumerate(pool.map(work, range(4))):
            assert sums == [(1 + (seed + i) % 50) * i for i in range(200)]


def test_a_call_keeps_no_tensor_alive(mod):
    x = torch.ones(2, 2).T
    calls = [
        lambda: op(mod.everything)(x, x, [x], [1], (0, 0), extra=x),
        lambda: op(mod.aliases)(x),
        lambda: op(mod.everything)(x, x, [x], [1], (0,)),
        lambda: op(mod.fail)(x, 0),
    ]
    for call in calls:
        try:
            results = call()
        except ValueError:
            results = []
        assert {each._use_count() for each in (x, *results)} == {1}


def test_a_large_watched_tensor_warns_once_and_operators_outlast_the_native_entries():
    code = """
        import hotjit.torch, sys, torch
        mod = hotjit.load_inline(sys.argv[1])
        read = hotjit.torch.op(mod.read_without_const)
        print(*(read(torch.ones(size)).item() for size in (1, 1 << 18, 1 << 18)))

        spare = hotjit._core.TorchKernels()
        while spare.register("spare", "f", "f", [], [], None, print, print):
            spare.remove()
        scale = hotjit.torch.op(mod.scale, backward=lambda grad, result, x, by: grad * by)
        x = torch.ones(1, requires_grad=True)
        print(scale(x, 3).item(), torch.autograd.grad(scale(x, 5), x)[0].item(), read(x.data))"""
    output, errors = processes.run(processes.python(code, SOURCE))
    assert output == "2.0 2.0 2.0\n3.0 5.0 tensor(2.)"
    assert errors.count("read_without_const() takes a writable pointer to a large tensor") == 1


def test_importing_hotjit_imports_neither_library():
    code = "import hotjit, sys; print({'torch', 'jax'} & {*sys.modules})"
    assert processes.run_python(code) == "set()"
