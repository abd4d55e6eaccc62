from pathlib import Path

import pytest
import torch
from hotjit.torch import op
from torch.autograd import forward_ad, gradcheck, gradgradcheck
from torch.testing import assert_close

SOURCE = Path(__file__).with_name("functions.cpp").read_text()


@pytest.fixture
def mod(load):
    return load(SOURCE)


def leaf(*values, dtype=torch.float32):
    return torch.tensor(values, dtype=dtype, requires_grad=True)


def test_gradcheck_passes_twice_over(mod):
    scale = op(mod.scale, backward=lambda grad, result, x, by: scale(grad, by))
    x = leaf(1, 2, 3, dtype=torch.float64)
    assert gradcheck(scale, (x, 3.0))
    assert gradgradcheck(lambda x: scale(x, 3) ** 2, (x,))


def test_backward_may_leave_out_a_parameter_only_while_it_has_its_default(mod):
    scale, x = op(mod.scale, backward=lambda grad, result, x: op(mod.scale)(grad)), leaf(1)
    assert torch.autograd.grad(scale(x), x)[0] == 2
    with pytest.raises(TypeError, match="positional arguments"):
        scale(x, 3).backward()


def test_each_tensor_of_optionals_and_lists_gets_its_gradient(mod):
    def backward(grad, result, x, bias, more, *others):
        first = grad[0][0]
        assert (len(grad), result[1].item(), grad[2].shape) == (3, 3, x.shape)
        return first.expand(1) * 3, None, [first.expand(1), None], None

    x, a, b = leaf(1), leaf(2), leaf(3)
    op(mod.everything, backward=backward)(x, None, [a, b], [1], (0, 0))[0].backward()
    assert (x.grad, a.grad, b.grad) == (3, 1, None)
    halves = op(mod.halves, backward=lambda grad, result, x: grad[0] / 2 + grad[1] / 4)
    assert torch.autograd.grad(halves(x)[1], x)[0] == 0.25
    total = op(mod.total, backward=lambda grad, result, x, n: grad.expand(n))
    assert torch.autograd.grad(total(x, 1), x)[0] == 1


def test_a_written_argument_is_a_result_and_backward_gets_its_old_value(mod):
    square = op(
        mod.square_in_place,
        mutates=["x"],
        backward=lambda grad, result, x: 2 * x * (grad[0] + grad[1]),
    )
    x = leaf(3)
    y = x * 1
    (square(y) + 10 * y).backward()
    assert x.grad == 66
    add_into = op(mod.add_into, backward=lambda grad, result, x, y, n: (grad, grad))
    buffer = torch.zeros(3)
    add_into(x, buffer[1:2], 1)
    assert torch.autograd.grad((buffer * torch.arange(3)).sum(), x)[0] == 1


def test_a_state_that_each_step_writes_does_not_tie_the_steps_together(mod):
    counted = op(mod.counted, backward=lambda grad, result, x, count: (2 * grad[0], None))
    weight, counts = leaf(3), torch.zeros(2)
    for count in (torch.zeros(1), counts.detach()[1:], counts[:1].detach()):
        counted(weight * weight, count).backward()
    state = torch.zeros(1)
    for _ in range(3):
        counted(weight * weight, state).backward()
    assert (weight.grad, state, counts.tolist()) == (72, 3, [1, 1])


def test_a_leaf_that_needs_a_gradient_is_not_written(mod):
    x = leaf(1)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        op(mod.count_up)([x])
    assert x == 1


def test_only_what_backward_reads_must_stay_as_it_was(mod):
    a, b = leaf(2), leaf(5)
    product = op(mod.product, backward=lambda grad, result, a, b: (grad * b, grad * a))
    product(a, b).add_(1).backward()
    assert (a.grad, b.grad) == (5, 2)
    c = b * 1
    y = product(a, c)
    c.add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()


def test_without_backward_a_gradient_is_an_error(mod):
    x, buffer = leaf(1), torch.zeros(1)
    y = op(mod.scale)(x)
    op(mod.add_into)(x, buffer, 1)
    assert_close([y, buffer], [2 * x, x])
    for result, name in [(y, "scale"), (buffer, "add_into")]:
        with pytest.raises(RuntimeError, match=rf"{name}\(\) has no gradient.* backward="):
            result.backward()


def test_a_forward_derivative_is_an_error_and_not_zero(mod):
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="forward-mode"):
        op(mod.scale)(forward_ad.make_dual(torch.ones(1), torch.ones(1)))
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(op(mod.scale), (torch.ones(1),), (torch.ones(1),))


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda grad, result, a, b: grad, r"each of product\(\)'s tensors \(a, b\), got 1"),
        (lambda grad, result, a, b: (grad, 1.0), "a tensor or None for 'b'"),
    ],
)
def test_a_backward_that_returns_something_else_is_told(mod, backward, message):
    with pytest.raises((TypeError, ValueError), match=message):
        op(mod.product, backward=backward)(leaf(1), leaf(2)).backward()
