"""What is read from a function's source is what it returns, and the rest is not guessed."""

import hotjit
import hotjit.torch
import pytest
import torch

START = """
using hotjit::Tensor;
static Tensor make(hotjit::Shape shape, const Tensor& like) {
  return Tensor::Empty(shape, like.dtype(), like.device());
}
constexpr long ceil_div(long a, long b) { return (a + b - 1) / b; }
template <class T> static Tensor typed(Tensor x) {
  return Tensor::Empty({x.size(0), sizeof(T)}, hotjit::DTypeOf<T>(), x.device());
}
static void fill(Tensor& y) { y.data_ptr(); }
static void replace(Tensor& y) { y = make({1}, y); }
static void grow(long& n) { ++n; }
static long forever(long n) { return n < 1000 ? forever(n + 1) : n; }
static std::pair<long, long> both(const Tensor& x) { return {x.size(0), x.size(1)}; }
struct Dims { long m, n; };
struct Params { const void* data; long m; int n = 7; };
struct Grid { Grid(unsigned x, unsigned y = 1) : x(x), y(y) {} unsigned x, y; };
struct Odd { bool operator==(hotjit::Shape) const { return true; } };
struct Swapped {
  long a, b;
  template <int I> long get() const { return I ? a : b; }
};
template <> struct std::tuple_size<Swapped> : std::integral_constant<size_t, 2> {};
template <size_t I> struct std::tuple_element<I, Swapped> { using type = long; };
template <class T> static T align_up(T v, T a) { return (v + a - 1) & ~(a - 1); }
template <class P> static int is_given(P&& p) { if (p) return 1; return 0; }
static void pass_on(Tensor& y) { fill(y); }
static Tensor handed_on(Tensor&& y) { return std::move(y); }
static void bump(long&& n) { ++n; }
static void steal(std::vector<int64_t>& s) { auto taken = std::move(s); }
static long global = 2;
#define VECTOR std::vector<int64_t> s(x.shape().begin(), x.shape().end())
"""
READABLE = [
    "return Tensor::EmptyLike(x);",
    "return x;",
    "auto y = Tensor::ZerosLike(x); HOTJIT_CHECK_EQ(y.ndim(), 3); HOTJIT_CHECK(n); return y;",
    "return Tensor::Empty({}, {kDLInt, 32, 1}, {kDLCPU, 0});",
    "return Tensor::Zeros(x.shape(), hotjit::DTypeOf<double>(), x->device);",
    "return make({x.size(-1), x.numel() / x.size(-1), x.ndim(), n}, x);",
    "return make({x->shape[0], x->ndim, x.shape()[1]}, x);",
    "return make({ceil_div(x.size(2), n), (x.size(0) - n) / 2 + 9, (x.size(0) - n) % 4 + 9}, x);",
    "return make({std::min<long>(n, x.size(0)), std::max(x.size(1), x.size(2))}, x);",
    "return make({(x.numel() + 15) & ~15, x.numel() >> 2, n << 1, (1 - n) & 7, (-n >> 1) + 9}, x);",
    "return make({n > 3 && x.size(0) != 1 ? n : -n + 9, !n || n <= 2}, x);",
    "int rows = x.size(0); rows *= 2; rows++; size_t m = rows; return make({long(m)}, x);",
    "long m = 1; if (n > 3) m = n; else if (n == 2) { m += 4; } return make({m}, x);",
    "if (n == 2) return make({1}, x); if (n < 0) throw 1; return make({n, n}, x);",
    "Tensor y; HOTJIT_DISPATCH(x.dtype(), (float, double), T, y = typed<T>(x)); return y;",
    "HOTJIT_DISPATCH(x.dtype(), (double, float), T, return typed<T>(x));",
    "VECTOR; s.back() = n; s[0] *= 2; return make(s, x);",
    "VECTOR; s.pop_back(); s.push_back(n); s.insert(s.begin(), 7); return make(s, x);",
    "VECTOR; s.erase(s.begin() + n % 3); std::swap(s[0], s[1]); return make(s, x);",
    "VECTOR; long sum = 0; for (long each : s) sum += each; return make(s, x);",
    "VECTOR; std::vector<int64_t> t{n}; t.insert(t.end(), s.begin(), s.end() - 1);"
    "return make(t, x);",
    "return make(hotjit::Shape(x->shape + 1, x->ndim - 1), x);",
    "int64_t s[] = {n, x.size(1)}; s[1] += 1; return make(hotjit::Shape(s, 2), x);",
    "std::array<int64_t, 2> s{n, x.size(1)}; return make(s, x);",
    "Dims d{n, 2}; d.n = x.size(2); Dims e = d; return make({e.m, e.n}, x);",
    "auto [a, b] = both(x); return make({b, a}, x);",
    "auto of = [&](long m) { return make({m, n}, x); }; n += 1; return of(4);",
    "Tensor y = make({n}, x); fill(y); [&](auto v) { y.numel() + n + v; }(1); return std::move(y);",
    "auto y = make({n}, x); for (int i = 0; i < n; ++i) if (x.data_ptr()) return y; return y;",
    "auto y = make({n}, x); switch (n) { case 1: return y; default: break; } return y;",
    "auto unused = make({global}, x); return Tensor::Empty({n}, unused.dtype(), x.device());",
    "auto y = make({n}, x);\n#pragma omp parallel for\nfor (int i = 0; i < n; ++i) y.data_ptr();"
    "return y;",
    "Params p; p.data = x.data_ptr(); p.m = x.size(0); p.m += n; return make({p.m, p.n}, x);",
    "Params p{}; p.m = n; p.n = 3; return make({p.m, p.n}, x);",
    "auto& a = x; auto y = make({n}, a); pass_on(y); return y;",
    "VECTOR; for (auto& each : s) HOTJIT_CHECK(each); return make(s, x);",
    "Grid grid((n + 1) / 2); return make({grid.x, grid.y}, x);",
    "return make({align_up(n, 4), (n + 15) & ~15u, std::min({n, 3, 9}), std::abs(3 - n)}, x);",
    "return make({std::clamp(n, 3, 4), is_given(nullptr), x.data_ptr() == NULL ? 1 : 1}, x);",
    "int64_t s[2]; s[0] = n; s[1] = 2; return make(hotjit::Shape(s, 2), x);",
    "std::vector<int64_t> s(x.ndim(), 1), t(2); t[0] = n; s[1] = t[0] + t[1]; return make(s, x);",
    "VECTOR; s.assign(x->shape, x->shape + 2); s.erase(std::prev(s.end())); return make(s, x);",
    "if (n == 2) [[unlikely]] return x; Tensor y; do { y = make({n}, x); } while (0); return y;",
    "std::optional<int> k; if (n > 2) k = std::optional(n); return make({k == std::nullopt}, x);",
    "long m; " + "if (n == 99) m = 1; else " * 250 + "m = 2; return x;",
    "DLDataType t = x.dtype(); t.bits = 64; return Tensor::Empty({n}, t, x.device());",
    "return make({size_t(n - 3) < 9, 9 <= unsigned(n - 3), size_t(1 - n) > size_t(n - 4)}, x);",
    "VECTOR; int axis = n - 3; if (axis >= s.size()) axis += 3; return make({s[axis]}, x);",
    "VECTOR; auto t = std::move(s); auto y = make(t, x); return handed_on(std::move(y));",
    "auto y = make({n}, x); if (n == 2) return std::move(y); return make({y.size(0), 2}, x);",
    "x = handed_on(std::move(x)); return make({x.size(0), n}, x);",
    "auto y = make({n}, x); ({ HOTJIT_CHECK(n); 0; }); return y;",
]
UNREADABLE = {
    "return make({global}, x);": "'global' is no plain arithmetic",
    "static long calls = 0; return make({++calls}, x);": "'++calls' is no plain",
    "return make({long(*x.data<const float>())}, x);": "is no plain",
    "return make({long(n * 1.5)}, x);": "is no plain",
    "return make({x.stride(0)}, x);": "'x.stride(0)' is no plain",
    "return make({(unsigned char)n}, x);": "is no plain",
    "long m = 1; for (int i = 0; i < n; ++i) m *= 2; return make({m}, x);": "'m' may be changed",
    "long m = n; grow(m); return make({m}, x);": "'m' may be changed",
    "long m = n; long* p = &m; m = 1; *p = 2; return make({m}, x);": "'m' may be changed",
    "long m = n; const long& r = m; m = 1; return make({r}, x);": "may be changed",
    "long m = n; auto f = [&] { m = 1; }; m = 2; f(); return make({m}, x);": "may be changed",
    "long m = n; auto f = [&](auto v) { m = v; }; f(1); return make({m}, x);": "may be changed",
    "auto f = [=] { return make({n}, x); }; n = 1; return f();": "'n' is no plain",
    "long a = 1, b = 1; std::tie(a, b) = both(x); return make({a}, x);": "may be changed",
    "long a = 1; std::tuple<long&> t(a); std::get<0>(t) = 2; return make({a}, x);": "may be",
    "long m = 1; long k = m++; return make({m}, x);": "may be changed",
    "auto y = make({n}, x); replace(y); return y;": "'y' may be changed",
    "VECTOR; std::reverse(s.begin(), s.end()); return make(s, x);": "'s' may be changed",
    "VECTOR; *(s.begin() + 1) = 1; return make(s, x);": "'s' may be changed",
    "VECTOR; for (auto& each : s) each = 1; return make(s, x);": "may be changed",
    "VECTOR; s.resize(1); return make(s, x);": "may be changed",
    "VECTOR; hotjit::Shape view = s; s[0] = 1; return make(view, x);": "may be changed",
    "if (*x.data<const float>() > 0) return make({1}, x); return make({2}, x);": "no plain",
    "while (n > 3) return make({1}, x); return make({2}, x);": "decides what is returned",
    "long m = 1; if (n) goto end; m = 2; end: return make({m}, x);": "target of a jump",
    "unsigned char c = 250; c += n; return make({c}, x);": "may be changed",
    "std::optional<bool> o(n); return make({*o}, x);": "is no plain",
    "std::pair<bool, int> p(n, n); return make({p.first}, x);": "is no plain",
    "auto [a, b] = Swapped{n, 1}; return make({a, b}, x);": "'a' is no plain",
    "auto f = [=] { return n; }; n = 1; auto g = [&] { return f() + n; }; return make({g()}, x);": (
        "is no plain"
    ),
    "return make({Odd() == x.shape()}, x);": "is no plain",
    "auto y = make({n}, x); auto& r = y; r = x; return y;": "may be changed",
    "VECTOR; auto t = std::move(s); return make(s, x);": "'s' may be changed",
    "VECTOR; auto t = static_cast<decltype(s)&&>(s); return make(s, x);": "'s' may be changed",
    "VECTOR; auto f = [&] { return std::move(s); }; f(); return make(s, x);": "'s' may be changed",
    "VECTOR; auto& r = s; auto t = std::move(r); return make(s, x);": "'s' may be changed",
    "VECTOR; steal(s); return make(s, x);": "'s' may be changed",
    "long m = n; bump(std::move(m)); return make({m}, x);": "'m' may be changed",
    "({ if (n == 2) return x; 0; }); return make({n}, x);": "returns from inside an expression",
    "int k = ({ if (n == 2) return x; 0; }); return make({n}, x);": "from inside an expression",
    "return make({forever(n)}, x);": "too long",
    "long m = n;" + "m = m + m * m;" * 40 + "return make({m}, x);": "too long",
}


@pytest.fixture(scope="module")
def functions():
    bodies = [*READABLE, *UNREADABLE]
    source = "".join(f"Tensor f{i}(Tensor x, int n) {{ {b} }}\n" for i, b in enumerate(bodies))
    module = hotjit.load_inline(START + source, extra_cflags="-fopenmp")
    return {body: module[f"f{i}"] for i, body in enumerate(bodies)}


@pytest.mark.parametrize("body", READABLE, ids=lambda body: body[:90])
def test_what_is_read_is_what_the_function_returns(functions, body):
    op = hotjit.torch.op(functions[body])
    for shape, n, dtype in [((2, 3, 4), 5, torch.float32), ((7, 1, 5), 2, torch.float64)]:
        x = torch.ones(shape, dtype=dtype)
        real = functions[body](x, n)
        for result in (op(x.to("meta"), n), op(x, n)):
            assert (result.shape, result.dtype) == (real.shape, real.dtype)


@pytest.mark.parametrize(("body", "reason"), UNREADABLE.items())
def test_what_cannot_be_read_asks_for_out_and_says_why(functions, body, reason):
    with pytest.raises(ValueError, match=r"cannot read the shapes of f\d+\(\).* Pass out=") as info:
        hotjit.torch.op(functions[body])
    assert reason in str(info.value)


def test_optionals_defaults_lists_and_pointers_decide_shapes():
    module = hotjit.load_inline(
        START
        + """
        Tensor f(const DLTensor* x, std::vector<Tensor> more, std::optional<Tensor> like,
                 std::optional<int> n, const float* bias = nullptr, int k = ceil_div(9, 2)) {
          long first = like ? like->size(0) : x->shape[0];
          return make({first, n.value_or(6), bias != nullptr, k, long(more.size())}, more[0]);
        }"""
    )
    op = hotjit.torch.op(module.f)
    for device in ("meta", "cpu"):
        x, y = torch.ones(2, device=device), torch.ones(3, device=device)
        assert op(x, [x], None, None).shape == (2, 6, 0, 5, 1)
        assert op(x, [x, x], y, 4, y, 7).shape == (3, 4, 1, 7, 2)


def test_a_span_may_change_what_it_views():
    body = "VECTOR; std::span<int64_t> view(s); view[0] = 1; return make(s, x);"
    source = f"#include <span>\n{START}Tensor f(Tensor x) {{ {body} }}"
    with pytest.raises(ValueError, match="'s' may be changed"):
        hotjit.torch.op(hotjit.load_inline(source, extra_cflags="-std=c++20").f)


def test_code_that_would_take_for_ever_to_follow_builds():
    helpers = "static void h0(long&) {}" + "".join(
        f"[[gnu::noinline]] static void h{i + 1}(long& a) {{ {f'h{i}(a);' * 200} }}"
        for i in range(6)
    )
    helpers += "constexpr long spin(long n) { for (long i = 0; i < 100000; ++i) n ^= i; return n; }"
    helpers += "static long g(long n) { return n + spin(1); }"
    body = "long n = 0; h6(n);" + "n = g(n);" * 3000
    module = hotjit.load_inline(f"{START}{helpers} Tensor f(Tensor x) {{ {body} return x; }}")
    assert hotjit.torch.op(module.f)(torch.ones(2, device="meta")).shape == (2,)


def test_a_definition_in_one_source_serves_a_declaration_in_another(tmp_path):
    (tmp_path / "a.cc").write_text("hotjit::Tensor f(hotjit::Tensor x, int n = 3);")
    (tmp_path / "b.cc").write_text(START + "Tensor f(Tensor x, int n) { return make({n}, x); }")
    for order in (["a.cc", "b.cc"], ["b.cc", "a.cc"]):
        module = hotjit.load([tmp_path / name for name in order], functions=["f"])
        assert hotjit.torch.op(module.f)(torch.ones(1, device="meta")).shape == (3,)


def test_the_host_function_of_a_cuda_source_is_read():
    module = hotjit.load_inline(
        cuda_sources="""
        __global__ void k(const float* x, float* y, int n) { y[n] = x[n]; }
        hotjit::Tensor f(hotjit::Tensor x, cudaStream_t stream) {
          int n = x.size(0);
          auto y = hotjit::Tensor::Empty({min(n, 9), dim3(n, 2).y}, x.dtype(), x.device());
          k<<<n, 1, 0, stream>>>(x.data<const float>(), y.data<float>(), n);
          return y;
        }""",
        arch="sm_90",
    )
    op = hotjit.torch.op(module.f)
    with torch._subclasses.FakeTensorMode():
        y = op(torch.empty(5, device="cuda"))
    assert (y.shape, y.device.type) == ((5, 2), "cuda")


def test_an_axis_that_the_tensor_lacks_is_an_error_without_data_too(functions):
    op = hotjit.torch.op(functions["auto [a, b] = both(x); return make({b, a}, x);"])
    with pytest.raises(IndexError, match="shapes: index 1 is out of range for 1 axes"):
        op(torch.ones(2, device="meta"), 0)
