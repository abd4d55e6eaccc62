"""torch's operators under its compilers, and after an edit."""

import io
from pathlib import Path

import hotjit
import pytest
import torch
from hotjit.torch import op
from support import processes
from torch._dynamo.testing import CompileCounterWithBackend
from torch.testing import assert_close

SOURCE = Path(__file__).with_name("functions.cpp").read_text()
FILLED = """
hotjit::Tensor f(hotjit::Tensor x%s) {
  auto y = hotjit::Tensor::Empty({%s}, x.dtype(), x.device());
  std::fill_n(y.data<float>(), y.numel(), %s);
  return y;
}"""


@pytest.fixture
def mod(load):
    return load(SOURCE)


def test_opcheck_passes(mod):
    x, weight = torch.rand(3), torch.rand(3, 2, requires_grad=True)
    for operator, args, kwargs in [
        (op(mod.scale, backward=lambda grad, _, x, by: grad * by), (weight.T, 3.0), {}),
        (op(mod.everything), (x, None, [x], [2, 3], (0, 1)), {"flag": False}),
        (op(mod.add_into), (x, torch.rand(3, 2)[:, 0], 3), {}),
        (op(mod.count_up), ([torch.ones(1), torch.ones(2)],), {}),
        (op(mod.square_in_place, mutates=["x"]), (x,), {}),
        (op(mod.aliases), (x,), {}),
        (op(mod.halves), (x,), {}),
        (op(mod.repeat), (x, 1.0), {"kTimes": 2}),
        (op(mod.made), (3, torch.int8, torch.device("cpu")), {}),
        (op(mod.transposed, out=lambda x: x.T), (torch.rand(2, 3),), {}),
    ]:
        assert set(torch.library.opcheck(operator, args, kwargs).values()) == {"SUCCESS"}


def test_dynamic_shapes_compile_once(load):
    sizes = "(x.size(0) + n - 1) / 2, std::max<long>(x.numel(), 9), (x.size(1) + 7) & ~7"
    f = load(FILLED % (", int n", sizes, 1)).f
    operator = op(f, backward=lambda grad, _, x, n: grad.sum().expand(x.shape))
    counter = CompileCounterWithBackend("aot_eager")
    compiled = torch.compile(
        lambda x: operator(x, x.shape[1]) + 1, backend=counter, fullgraph=True, dynamic=True
    )
    for shape in [(2, 3), (5, 4), (11, 20), (6, 9)]:
        x = torch.ones(shape, requires_grad=True)
        y = compiled(x)
        assert_close(y, f(x.detach(), shape[1]) + 1)
        assert torch.autograd.grad(y.sum(), x)[0][0, 0] == y.numel()
    assert counter.frame_count == 1


def test_inductor_takes_writes_lists_templates_and_sizes_in_a_backward_pass():
    mod = hotjit.load_inline(SOURCE)
    add_into, everything, halves = op(mod.add_into), op(mod.everything), op(mod.halves)
    tuned = op(hotjit.autotune(mod.negate, {"kStep": [1, 2]}))

    def backward(grad, result, x, plus):
        dx = torch.zeros_like(x)
        for half in grad.view(2, -1):
            add_into(half, dx, x.shape[0])
        return dx

    repeat, scale = op(mod.repeat, backward=backward), op(mod.scale)

    def model(x, state):
        plain = x.detach()
        add_into(plain, state[:, 1], x.shape[0])
        negated = torch.empty_like(plain)
        tuned(halves(plain)[1], negated, x.shape[0])
        y, size, _ = everything(plain, None, [negated], [x.shape[0]], (0, 1), flag=False)
        return repeat(x, 1, kTimes=2), y, size, scale(negated)

    counter = CompileCounterWithBackend("inductor")
    compiled = torch.compile(model, backend=counter, fullgraph=True, dynamic=True)
    for n in (3, 5, 8):
        x, states = torch.rand(n, requires_grad=True), torch.ones(2, n, 2)
        got, expected = compiled(x, states[0].clone()), model(x, states[1].clone())
        assert_close(got, expected)
        assert_close(torch.autograd.grad(got[0].sum(), x)[0], torch.full([n], 2.0))
        compiled(x, state := states[0].clone())
        assert_close(state[:, 1], 1 + x)
    assert counter.frame_count == 1


def test_a_written_result_has_a_gradient_when_compiled(mod):
    add_into = op(mod.add_into, backward=lambda grad, result, x, y, n: (grad, grad))

    @torch.compile(backend="aot_eager", fullgraph=True)
    def model(x):
        y = torch.ones_like(x)
        add_into(x, y, len(x))
        return y * y

    x = torch.rand(3, requires_grad=True)
    assert_close(torch.autograd.grad(model(x).sum(), x)[0], 2 * (x + 1))


@pytest.mark.parametrize("strict", [False, True])
def test_export_keeps_the_operator_and_its_dynamic_shapes(mod, strict):
    repeat, total = op(mod.repeat), op(mod.total)

    class Model(torch.nn.Module):
        def forward(self, x):
            return repeat(x, 1.0, kTimes=2) * total(x, x.shape[0])

    shapes = {"x": {0: torch.export.Dim("n")}}
    program = torch.export.export(Model(), (torch.ones(3),), dynamic_shapes=shapes, strict=strict)
    assert {repeat, total} <= {node.target for node in program.run_decompositions().graph.nodes}
    file = io.BytesIO()
    torch.export.save(program, file)
    assert_close(torch.export.load(file).module()(torch.ones(5)), torch.full([10], 10.0))


def test_a_contradiction_is_an_error_when_compiled(mod):
    positives = op(mod.positives, out=lambda x: x)
    compiled = torch.compile(lambda x: positives(x) + 1, backend="aot_eager", fullgraph=True)
    with pytest.raises(RuntimeError, match="declared float32 of shape"):
        compiled(-torch.ones(9))


@pytest.mark.parametrize("is_named", [False, True])
def test_an_edit_takes_effect_in_a_function_that_was_compiled(load, request, is_named):
    name = f"edited::f_{request.node.callspec.params['load']}" if is_named else None
    x, operators = torch.ones(2), []
    compiled = torch.compile(lambda x: operators[-1](x) * 2, backend="aot_eager", fullgraph=True)
    for more, size, value in [("", 2, 1), ("", 3, 1), ("", 3, 5), (", int n = 4", "n", 7)]:
        operators.append(op(load(FILLED % (more, size, value)).f, name=name))
        assert compiled(x).tolist() == [2 * value] * (4 if more else size)
    # A name has one meaning, and what was made without one keeps its own.
    assert operators[0](x).tolist() == ([7] * 4 if is_named else [1, 1])


def test_so_does_an_edit_to_what_is_written_with_inductors_caches_on():
    def model(x):
        a, b = x * 1, x * 3
        operator(a, b)
        return a + x, b

    name, x = "edited::g", torch.ones(1)
    for source in [
        "void f(const float* a, float* b) { *b += *a; }",
        "void f(float* a, float* b) { *a += 1; }",
    ]:
        operator = op(hotjit.load_inline(source).f, name=name)
        assert_close(torch.compile(model, fullgraph=True)(x), model(x))
    assert x == 1


def test_without_backward_a_compiled_function_fails_only_if_it_is_asked_for_a_gradient(mod):
    scale, x = op(mod.scale), torch.ones(2, requires_grad=True)
    y = torch.compile(lambda x: scale(x) + 1, backend="aot_eager", fullgraph=True)(x)
    assert y.tolist() == [3, 3]
    with pytest.raises(RuntimeError, match=r"scale\(\) has no gradient"):
        y.sum().backward()


def test_a_name_that_is_not_ours_is_left_alone():
    theirs = torch.library.custom_op(
        "theirs::f", torch.neg, mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    with pytest.raises(RuntimeError, match="multiple times"):
        op(hotjit.load_inline(SOURCE).scale, name="theirs::f")
    assert theirs(torch.ones(1)) == -1


def test_the_caches_on_disk_serve_no_graph_of_other_code():
    """Dynamo is reset in between, which leaves what a new process would find."""
    from torch._dynamo.utils import counters

    def run(size, factor):
        torch.compiler.reset()
        f = hotjit.load_inline(FILLED % ("", size, 1)).f
        named = op(f, name="cached::f", backward=lambda grad, _, x: op(f)(x)[:2])
        # `late` is set after the operator is made, so that its name cannot cover it.
        bare = op(base, backward=lambda grad, _, x: op(late)(x))
        late = hotjit.load_inline(FILLED % ("", 2, factor)).f
        x = torch.ones(2, requires_grad=True)
        y, z = torch.compile(lambda a, b: (named(a), bare(b)), fullgraph=True)(x.detach(), x)
        return len(y), torch.autograd.grad(z, x, z)[0][0].item()

    base = hotjit.load_inline(FILLED % ("", 2, 0)).f
    assert [run(2, 1), run(3, 1), run(3, 5)] == [(2, 1), (3, 1), (3, 5)]
    assert counters["aot_autograd"]["autograd_cache_miss"] >= 3


def test_another_process_hits_those_caches_until_the_code_changes():
    code = """
        import sys, hotjit, torch
        from torch._dynamo.utils import counters
        f = hotjit.load_inline(sys.argv[1]).f
        named = hotjit.torch.op(f, name="cached::g")
        bare = hotjit.torch.op(f, backward=lambda grad, result, x: {1: x, "a": grad}[1])
        y = torch.compile(lambda x: named(x), fullgraph=True)(torch.ones(2))
        print(bare.name(), len(y), counters["aot_autograd"]["autograd_cache_hit"])"""
    runs = [processes.run_python(code, FILLED % ("", size, 1)).split() for size in (2, 2, 3)]
    assert [run[1:] for run in runs] == [["2", "0"], ["2", "1"], ["3", "0"]]
    assert runs[0][0] == runs[1][0] != runs[2][0]
