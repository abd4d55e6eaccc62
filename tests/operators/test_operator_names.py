"""An operator's default name differs for other code, and for nothing else."""

import functools
import types

import hotjit
import pytest
import torch
from hotjit._autotune.situation import code_of
from hotjit._operators.identity import Identity
from hotjit.torch import op

SOURCE = """
#include "factor.h"
template <class T> hotjit::Tensor f(hotjit::Tensor x) {
  auto y = hotjit::Tensor::EmptyLike(x);
  *y.data<T>() = FACTOR;
  return y;
}"""


@pytest.fixture
def load(tmp_path):
    def load(factor=1):
        (tmp_path / "factor.h").write_text(f"#define FACTOR {factor}")
        module = hotjit.load_inline(SOURCE, extra_include_paths=[tmp_path])
        module["f<float>"]  # while the header is as it was
        return module

    return load


def gradient_of(operator):
    x = torch.ones(1, requires_grad=True)
    return torch.autograd.grad(operator(x, T=torch.float32), x)[0].item()


def test_the_same_code_gives_the_same_operator(load):
    first, second = (op(load().f, backward=lambda grad, result, x: 2 * grad) for _ in range(2))
    assert first is second
    assert op(load().f) is op(load().f) is not first


def test_a_header_that_only_a_template_reads_counts(load):
    for factor in (1, 2, 1):
        assert op(load(factor).f)(torch.ones(1), T=torch.float32) == factor


def test_so_does_all_that_backward_can_reach(load):
    f = load().f

    class Scaler:
        def __init__(self, by):
            self.by = by

        def backward(self, grad, result, x):
            return self.by * grad

    def apply(module, x):
        return module.times(x)

    def makers(by):
        helpers = types.ModuleType("helpers")
        exec(f"def times(x): return {by} * x", vars(helpers))
        tensor, table, other = torch.tensor(by), {"by": [by]}, op(load(by).f)
        return [
            lambda grad, result, x: by * grad,
            lambda grad, result, x, *, k=by: k * grad,
            eval("lambda grad, result, x: BY * grad", {"BY": by}),
            lambda grad, result, x: helpers.times(grad),
            lambda grad, result, x: apply(helpers, grad),
            lambda grad, result, x: tensor * grad,
            lambda grad, result, x: table["by"][0] * grad,
            lambda grad, result, x: other(grad, T=torch.float32),
            functools.partial(lambda k, grad, result, x: k * grad, by),
            Scaler(by).backward,
        ]

    operators = {by: [op(f, backward=each) for each in makers(by)] for by in (2, 3)}
    assert {by: set(map(gradient_of, each)) for by, each in operators.items()} == {2: {2}, 3: {3}}


def test_a_slice_counts_by_its_bounds():
    functions = [eval(f"lambda x: x[:{end}]", {}) for end in (1, 1, 2)]
    assert code_of(functions[0]) == code_of(functions[1]) != code_of(functions[2])
    first, again, other = map(Identity, functions)
    assert first.digest == again.digest != other.digest
    assert not first.unseen
    assert Identity(slice(1)).digest != Identity(slice(2)).digest


def test_an_operator_that_is_made_at_every_step_warns(load):
    f = load().f

    def make():
        factor = torch.ones(1)
        return op(f, backward=lambda grad, result, x: factor * grad)

    with pytest.warns(RuntimeWarning, match="follows 100 operators .* make each once") as caught:
        assert len({make() for _ in range(102)}) == 102
    assert [each.filename for each in caught] == [__file__]


def test_a_variable_that_shares_only_an_attributes_name_does_not(load):
    source = "lambda grad, result, x: grad.to(x.dtype)"
    first, second = (op(load().f, backward=eval(source, {"dtype": each})) for each in (1, 2))
    assert first is second


def test_torchs_caches_are_told_of_an_import_and_of_an_operator_that_is_called_by_name(load):
    def importing(grad, result, x):
        import support

        return support

    def calling(grad, result, x):
        return torch.ops.by_name.inner(grad)

    digests = set()
    for factor in (1, 2):
        op(load(factor).f, name="by_name::inner")
        digests.add(Identity(calling).digest)
    assert len(digests) == 2
    assert Identity(importing).unseen
    assert not Identity(calling).unseen
