import pickle
from pathlib import Path

import hotjit
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hotjit.jax import op
from numpy.testing import assert_allclose, assert_array_equal
from support import processes

PATH = Path(__file__).with_name("functions.cpp")


@pytest.fixture(scope="module")
def mod():
    return hotjit.load_inline(PATH.read_text())


@pytest.fixture(params=["eager", "jit"])
def run(request):
    """Calls a function of arrays, and returns its results as lists."""

    def run(function, *arrays):
        results = (jax.jit(function) if request.param == "jit" else function)(*arrays)
        return jax.tree.map(lambda array: array.tolist(), results)

    return run


def test_it_is_a_custom_call_with_attributes_and_no_callback(mod):
    scale = op(mod.scale, name="my_scale")
    text = jax.jit(lambda x: scale(x, 0.25)).lower(jnp.ones(2)).as_text()
    assert "custom_call @my_scale" in text
    assert "argument.by = 2.500000e-01" in text
    assert "callback" not in text


def test_every_kind_of_argument_and_result_arrives(mod, run):
    x, everything = jnp.ones(2), op(mod.everything)
    assert run(lambda x: everything(x, None, [], [1], (1, 3)), x) == ([5], 3, [0, 0])
    assert run(
        lambda x: everything(x, x, [x, x], [2], (0, 0.5), "é\0", False, np.int8(10), extra=x), x
    ) == ([14.5, 0], 3, None)
    assert run(lambda: op(mod.made)(2, jnp.bfloat16, "cpu")) == [0, 0]
    assert run(op(mod.halves), np.ones(1, np.float32)) == [[0.5], [0.25]]
    assert run(lambda x: op(mod.total)(x, n=2), x) == 2
    assert run(op(mod.scale), jnp.ones((0, 2))) == []
    assert run(lambda x: op(mod.repeat)(x, 3, kTimes=2), jnp.array([1, 2])) == [4, 5, 4, 5]
    assert run(lambda x: op(mod.scale)(x.T), jnp.array([[1.0, 2], [3, 4]])) == [[2, 6], [4, 8]]


def test_numbers_keep_all_their_bits(run):
    source = "int f(uint64_t seed, double x) { return (seed >> 60) * (std::signbit(x) ? -1 : 1); }"
    f = op(hotjit.load_inline(source).f)
    assert run(lambda: [f(2**64 - 1, 0.0), f(2**64 - 1, -0.0)]) == [15, -15]


def test_a_result_is_made_in_xlas_own_buffer():
    source = """hotjit::Tensor f(hotjit::Tensor x) {
      hotjit::Tensor::EmptyLike(x);
      auto y = hotjit::Tensor::EmptyLike(x);
      *(void**)y.data_ptr() = y.data_ptr();
      return y; }"""
    y = jax.jit(op(hotjit.load_inline(source).f))(jnp.zeros(2, jnp.uint32))
    assert np.asarray(y).view(np.uint64)[0] == y.unsafe_buffer_pointer()


def test_one_that_is_not_is_copied_there(mod, run):
    x = jnp.array([[1.0, 2]])
    assert run(op(mod.aliases), x) == ([[1, 2]], [[2, 4]], [[2, 4]])
    assert run(op(mod.swapped), x) == ([[7, 14]], [[3, 6]])
    transposed = op(mod.transposed, out=lambda x: x.T)
    assert run(transposed, jnp.array([[1.0, 2], [3, 4]])) == [[1, 3], [2, 4]]


def test_a_tensor_that_the_module_keeps_outlives_xlas_buffer(unseen):
    running_sum = op(hotjit.load_inline(PATH.read_text() + unseen).running_sum, out=lambda x: x)
    sums = [running_sum(jnp.ones(2)) for _ in range(3)]
    assert [each.tolist() for each in sums] == [[1, 1], [2, 2], [3, 3]]


def test_so_does_a_workspace_whose_address_it_keeps(unseen):
    source = """hotjit::Tensor f(hotjit::Tensor x) {
      static auto workspace = hotjit::Tensor::ZerosLike(x);
      static float* count = workspace.data<float>();
      auto y = hotjit::Tensor::EmptyLike(x);
      *y.data<float>() = ++*count;
      return y; }"""
    f = op(hotjit.load_inline(source + unseen).f)
    counts = [f(jnp.ones(1)) for _ in range(4)]
    assert [each.item() for each in counts] == [1, 2, 3, 4]


def test_it_has_a_signature_and_can_be_pickled(mod):
    scale = pickle.loads(pickle.dumps(op(mod.scale)))
    assert jax.jit(scale, static_argnames="by")(np.float32(2), 3.0) == 6


def test_a_written_argument_is_aliased_and_returned(mod, run):
    x, y = jnp.array([1.0, 2]), jnp.array([10.0, 20])
    add_into = op(mod.add_into)
    assert run(lambda x, y: add_into(x, y, 2), x, y) == [11, 22]
    assert run(lambda x: op(mod.reverse_into)(x + 0, x + 0), x) == [2, 1]
    assert run(lambda x: op(mod.reverse_into)(*[x * 2] * 2), x) == [4, 2]
    assert run(lambda x: op(mod.count_up)([x, x]), x) == [[2, 2], [2, 2]]
    assert run(op(mod.square_in_place, mutates=["x"]), x) == ([1, 4], [1, 4])
    assert (x.tolist(), y.tolist()) == ([1, 2], [10, 20])
    address = y.unsafe_buffer_pointer()
    z = jax.jit(lambda y: add_into(x, y, 2), donate_argnums=0)(y)
    assert z.unsafe_buffer_pointer() == address


def test_vmap_calls_it_for_each_row(mod, run):
    rows, row = jnp.array([[1.0, 2], [3, 4]]), jnp.array([1.0, 10])
    assert run(jax.vmap(op(mod.product), (1, None)), rows, row) == [[1, 30], [2, 40]]
    add_into = jax.vmap(lambda x: op(mod.add_into)(x, row, 2))
    assert run(add_into, rows) == [[2, 12], [4, 14]]


def test_grad_uses_backward(mod, run):
    product = op(mod.product, backward=lambda g, _, a, b: (product(g, b), product(g, a)))
    a, b = jnp.array([1.0, 2]), jnp.array([3.0, 4])
    assert run(jax.grad(lambda a, b: product(a, b).sum(), (0, 1)), a, b) == ([3, 4], [1, 2])
    slope = jax.grad(lambda a: product(a, product(a, a)).sum())
    assert run(jax.vmap(slope), jnp.stack([a, b])) == [[3, 12], [27, 48]]
    assert run(jax.grad(lambda a: slope(a).sum()), a) == [6, 12]
    square = op(mod.square_in_place, mutates="x", backward=lambda g, _, x: 2 * x * sum(g))
    assert run(jax.grad(lambda x: square(x)[1].sum()), b) == [6, 8]
    with pytest.raises(RuntimeError, match=r"scale\(\) has no gradient.* backward="):
        jax.grad(lambda x: op(mod.scale)(x).sum())(a)


def test_shard_map_runs_it_on_each_device_and_sums_a_shared_gradient():
    code = """
        import sys, hotjit, jax, jax.numpy as jnp
        from jax.sharding import PartitionSpec as P
        jax.config.update("jax_num_cpu_devices", 2)
        mod = hotjit.load(sys.argv[1])
        product = hotjit.jax.op(mod.product, backward=lambda g, _, a, b: (product(g, b), g * a))
        scale = hotjit.jax.op(mod.scale, out=lambda x: x, backward=lambda g, _, x: 2 * g)
        add_into = hotjit.jax.op(mod.add_into, backward=lambda g, *_: (g, g))
        mesh = jax.sharding.Mesh(jax.devices(), "i")
        for check in (True, False):
            f = jax.shard_map(lambda x, w: add_into(scale(product(x, w)), w, 2), mesh=mesh,
                              in_specs=(P("i"), P()), out_specs=P("i"), check_vma=check)
            x, w = jnp.arange(4.0), jnp.array([1.0, 10])
            grads = jax.jit(jax.grad(lambda x, w: f(x, w).sum(), (0, 1)))(x, w)
            print(*(each.tolist() for each in (f(x, w), *grads)))
        jax.set_mesh(jax.make_mesh([2], ["i"], axis_types=(jax.sharding.AxisType.Explicit,)))
        x = jax.device_put(jnp.arange(2.0), P("i"))
        print(jax.jit(jax.grad(lambda x: scale(x).sum()))(x).tolist())"""
    line = "[1.0, 30.0, 5.0, 70.0] [2.0, 20.0, 2.0, 20.0] [6.0, 10.0]"
    assert processes.run_python(code, PATH).splitlines() == [line, line, "[2.0, 2.0]"]


def test_an_exported_function_has_symbolic_shapes(mod):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), jnp.float32)
    unchecked = [jax.export.DisabledSafetyCheck.custom_call("repeat")]
    function = jax.jit(lambda x: op(mod.repeat, name="repeat")(x, 1.0, kTimes=2))
    exported = jax.export.export(function, disabled_checks=unchecked)(shape)
    assert_array_equal(exported.call(jnp.ones(3)), np.full(6, 2))


def test_a_tuned_function_is_tuned_by_an_eager_call(mod, empty_cache):
    tuned = hotjit.autotune(mod.negate, {"kStep": [1, 2]}, key="x")
    negate, x = op(tuned), jnp.arange(3.0)
    with pytest.warns(RuntimeWarning, match="cannot be tuned while it is traced"):
        assert_allclose(jax.jit(lambda x: negate(x, x, 3))(x), -x)
    assert not tuned.trials
    assert_allclose(negate(x, x, 3), -x)
    assert_allclose(jax.jit(lambda x: negate(x, x, 3))(x), [0, -1, -2])
    assert len(tuned.trials) == 2


def test_tuning_writes_copies_of_arrays_that_jax_exports_as_read_only(
    mod, empty_cache, monkeypatch
):
    x, y = jnp.arange(3.0), jnp.ones(3)
    export = type(x).__dlpack__

    def as_in_jax_0_12(array, *, max_version=None, **options):
        if max_version is None:
            return export(array, **options)
        return np.asarray(array).__dlpack__(max_version=max_version)

    monkeypatch.setattr(type(x), "__dlpack__", as_in_jax_0_12)
    with pytest.raises(ValueError, match="read-only"):
        mod.negate(x, y, 3, kStep=1)
    tuned = hotjit.autotune(mod.negate, {"kStep": [1, 2]}, writes=lambda args: [args["y"]])
    assert_array_equal(op(tuned)(x, y, 3), [0, -1, -2])
    assert [trial.error for trial in tuned.trials] == [None, None]
    assert_array_equal(y, [1, 1, 1])


def test_a_function_with_no_results_still_runs(unseen):
    mod = hotjit.load_inline("int n; void f(const float*) { ++n; } int g() { return n; }" + unseen)
    jax.jit(op(mod.f))(jnp.ones(1))
    jax.effects_barrier()
    assert mod.g() == 1


def test_an_edit_takes_effect_under_the_same_name():
    for value in (1, 2):
        f = op(hotjit.load_inline(f"int f(const float*) {{ return {value}; }}").f, name="edited")
        assert f(jnp.ones(1)) == jax.jit(f)(jnp.ones(1)) == value


@pytest.mark.parametrize(
    ("name", "options", "args", "message"),
    [
        ("fail", {}, [0], "not that"),
        ("fail", {}, [1], "no std::exception"),
        ("fail", {}, [3], "nor that"),
        ("fail", {}, [2**40], "argument 'how'.* range of int32"),
        (
            "positives",
            {"out": lambda x: x[:1]},
            [],
            r"shape \(2\).* declared float32 of shape \(1\)",
        ),
        ("square_in_place", {}, [], "name it in mutates="),
    ],
)
def test_a_failed_call_is_an_error_of_jaxs(mod, run, name, options, args, message):
    x = jnp.full(2, 3.0)
    with pytest.raises(jax.errors.JaxRuntimeError, match=message):
        run(lambda x: op(mod[name], **options)(x, *args), x)
    assert x.tolist() == [3, 3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda mod, x: jax.jit(op(mod.scale))(x, 2.0), "argument 'by': got a traced value"),
        (lambda mod, x: op(mod.scale)([1.0]), "argument 'x': expected an array, got a list"),
        (lambda mod, x: op(mod.total)(x, 1.0), "argument 'n': expected an integer, got a float"),
        (lambda mod, x: op(mod.total)(x), "missing argument 'n'"),
        (lambda mod, x: op(mod.scale)(x, bye=1), "no parameter 'bye'"),
        (lambda mod, x: op(mod.reciprocal)(x, 1), "float64, which needs jax_enable_x64"),
        (lambda mod, x: op(mod.scale, out=lambda x: x.shape)(x), "a shape and a dtype"),
    ],
)
def test_a_wrong_argument_is_refused_as_it_is_traced(mod, call, message):
    with pytest.raises(TypeError, match=message):
        call(mod, jnp.ones(2))
