import hotjit.torch
import pytest
import torch
from hotjit.torch import op
from torch.testing import assert_close

SOURCE = """
using at::Tensor;
Tensor scale(Tensor x, double by) { TORCH_CHECK(x.is_contiguous()); return x * by; }
std::tuple<Tensor, Tensor> both(Tensor x, std::optional<Tensor> y, std::vector<int64_t> shape) {
  return {x, y.value_or(x).view(shape).t()};
}
void increment(Tensor x) { x.add_(1); }
Tensor shift(Tensor x, int64_t by, at::ScalarType dtype) { return (x + by).to(dtype); }
Tensor kept(Tensor x) { static Tensor s = at::empty({1}); return s.copy_(x).detach(); }
Tensor square(Tensor x) { return at::matmul(x, x); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("scale", scale).def("both", both).def("increment", increment);
  m.def("shift", shift, py::arg("x"), py::arg("by") = 3, py::kw_only(), py::arg("dtype"));
  m.def("kept", kept).def("square", square);
  m.def("count", [](Tensor x) { return x.numel(); });
  m.def("either", scale).def("either", increment);
}"""


@pytest.fixture(scope="module")
def mod():
    return hotjit.torch.load_inline("extension_operators", SOURCE)


def test_it_passes_opcheck_and_gradcheck(mod):
    scale = op(mod.scale, out=lambda x, by: x, backward=lambda grad, _, x, by: scale(grad, by))
    both = op(mod.both, out=lambda x, y, shape: (x, x.new_empty(shape[::-1])))
    shift = op(mod.shift, out=lambda x, by, dtype: x.to(dtype))
    increment = op(mod.increment, mutates=["arg0"])
    x = torch.rand(2, 3, dtype=torch.float64)
    assert torch.autograd.gradcheck(scale, (x.T.requires_grad_(), 3.0))
    assert_close(both(x, None, [3, 2]), (x, x.view(3, 2).T))
    assert_close(shift(x, dtype=torch.int8), torch.full((2, 3), 3, dtype=torch.int8))
    for operator, args in [(scale, (x.T, 2)), (both, (x, x + 1, [1, 6])), (increment, (x.T,))]:
        assert set(torch.library.opcheck(operator, args).values()) == {"SUCCESS"}


def test_a_result_is_not_the_modules_own_memory(mod):
    kept = op(mod.kept, out=lambda x: x)
    assert [kept(torch.ones(1)), kept(torch.zeros(1))] == [1, 0]


def test_autocast_does_not_reach_inside(mod):
    with torch.autocast("cpu"):
        assert op(mod.square, out=lambda x: x)(torch.ones(2, 2)).dtype == torch.float32


def test_an_edit_gives_another_operator(mod):
    edited = hotjit.torch.load_inline("extension_operators", SOURCE.replace("x * by", "x / by"))
    old, new = (op(each.scale, out=lambda x, by: x) for each in (mod, edited))
    assert (old(torch.ones(1), 2), new(torch.ones(1), 2)) == (2, 0.5)


def test_a_contradiction_or_a_write_that_was_not_declared_is_an_error(mod):
    with pytest.raises(RuntimeError, match=r"shape \(2,\).* declared float32 of shape \(1,\)"):
        op(mod.scale, out=lambda x, by: x[:1])(torch.ones(2), 1)
    with pytest.raises(ValueError, match="writes 'arg0'; name it in mutates="):
        op(mod.increment)(torch.ones(2))


@pytest.mark.parametrize(
    ("name", "message"),
    [("scale", "Pass out="), ("count", "returns int"), ("either", "overloaded")],
)
def test_what_cannot_be_an_operator_is_refused(mod, name, message):
    with pytest.raises((TypeError, ValueError), match=message):
        op(getattr(mod, name))
