"""A call does not let autograd compute a wrong gradient in silence."""

import warnings

import hotjit
import pytest
import torch

SOURCE = """
void pointer(float* x) { *x = 2; }
void untyped(void* x) {}
void listed(std::vector<float*> x) {}
void dl_tensor(DLTensor* x) {}
void typed(hotjit::Tensor x) { *x.data<float>() = 2; }
void cast(hotjit::Tensor x) { *static_cast<float*>(x.data_ptr()) = 2; }
void arrow(hotjit::Tensor x) { ((float*)x->data)[0] = 2; }
void copied(hotjit::Tensor x) { std::memset(x.data_ptr(), 0, 4); }
template <class T> void fill(const hotjit::Tensor& x) { [&](auto) { *(T*)x->data = 2; }(0); }
void generic(hotjit::Tensor x) { fill<float>(x); }
void held(hotjit::Tensor x) { auto p = x.data_ptr(); if (p) *(float*)p = 2; }
struct Params { void* out; const void* in; };
void member(hotjit::Tensor x) { Params p{x.data_ptr(), nullptr}; *(float*)p.out = 2; }
void chosen(hotjit::Tensor x) { [](void* p) { *(float*)p = 2; }(x.ndim() ? x->data : nullptr); }
void captured(hotjit::Tensor x) { void* p = x->data; [=](auto v) { *(decltype(v)*)p = v; }(2.f); }
void view(hotjit::Tensor x) { auto* d = x.operator->(); *(float*)d->data = 2; }
void failing(hotjit::Tensor x) { *x.data<float>() = 2; HOTJIT_CHECK(false); }

float read_pointer(const float* x) { return *x; }
void read_dl_tensor(const DLTensor* x) {}
float read_tensor(hotjit::Tensor x) {
  float y;
  std::memcpy(&y, x.data_ptr(), 4);
  return y + *x.data<const float>() + *(const float*)x->data + x->ndim + !x.data_ptr();
}
template <class T> float first(const hotjit::Tensor& x) { return *(T*)x->data; }
float read_held(hotjit::Tensor x) {
  void* p = x.data_ptr();
  float* q = (float*)x->data;
  Params params{nullptr, x.data_ptr()};
  return p == nullptr || (uintptr_t)p % 4 ? 0 : read_pointer(q) + first<const float>(x);
}

hotjit::Tensor like(hotjit::Tensor x) { return hotjit::Tensor::EmptyLike(x); }
std::pair<int, hotjit::Tensor> nested(const float* w, hotjit::Tensor x) { return {0, like(x)}; }
hotjit::Tensor same(hotjit::Tensor x) { return x; }
hotjit::Tensor argmax(hotjit::Tensor x) {
  return hotjit::Tensor::Empty({1}, hotjit::DTypeOf<long>(), x.device());
}"""


@pytest.fixture
def module():
    return hotjit.load_inline(SOURCE)


@pytest.mark.parametrize(
    "name",
    [
        "pointer",
        "untyped",
        "dl_tensor",
        "typed",
        "cast",
        "arrow",
        "copied",
        "generic",
        "held",
        "member",
        "chosen",
        "captured",
        "view",
    ],
)
def test_a_write_bumps_the_version_so_that_backward_raises(module, name):
    saved = torch.ones(3, requires_grad=True) * 1
    loss = (saved * saved).sum()
    module[name](saved[:1])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_so_does_a_write_in_a_list_or_before_an_error(module):
    x, y = torch.ones(1), torch.ones(1)
    module.listed([x, y])
    with pytest.raises(RuntimeError, match="check failed"):
        module.failing(y)
    assert (x._version, y._version) == (1, 2)


@pytest.mark.parametrize("name", ["read_pointer", "read_dl_tensor", "read_tensor", "read_held"])
def test_a_read_does_not(module, name):
    module.typed(torch.ones(1))
    x = torch.ones(1)
    module[name](x)
    assert x._version == 0


def test_an_inference_tensor_has_no_version_and_can_be_written(module):
    with torch.inference_mode():
        x = torch.ones(1)
        module.typed(x)
    module.pointer(x)
    assert x.item() == 2


def test_a_result_that_is_cut_from_the_graph_gets_one_warning(module):
    x = torch.ones(1, requires_grad=True)
    with pytest.warns(RuntimeWarning, match="does not connect.* docs/operators.md") as caught:
        [(module.like(x), module.nested(x, torch.ones(1))) for _ in range(2)]
    assert [str(each.message).partition("(")[0] for each in caught] == ["like", "nested"]
    assert caught[0].filename == __file__


def test_no_warning_where_no_gradient_is_lost(module):
    class Like(torch.autograd.Function):
        @staticmethod
        def forward(_, x):
            return module.like(x)

    x = torch.ones(1, requires_grad=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with torch.no_grad():
            module.like(x)
        results = [module.like(x.detach()), module.argmax(x), module.same(x), Like.apply(x)]
    assert [result.requires_grad for result in results] == [False, False, True, True]
