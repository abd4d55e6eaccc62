"""A mistake in device code is reported at its place, and without the slow fallback."""

import hotjit
import pytest
from support.cache import query


def error_of(source, **options):
    with pytest.raises(hotjit.CompileError) as caught:
        hotjit.build_inline(cuda_sources=source, arch="sm_90", **options)
    return caught.value


def test_mistakes_never_start_the_fallback(empty_cache):
    kernels = {
        "*x = oops;": 'identifier "oops" is undefined',
        "*x = 1\n\nx[1] = 2;": 'expected a ";"',
        "*x = x;": "cannot be assigned",
        "static_assert(sizeof(x) == 2);": "static assertion failed",
        "\n#if __CUDA_ARCH__ >= 800\n*x = treadIdx.x;\n#endif\n": "treadIdx",
        "*x = std::mni(1, 2);": 'no member "mni"',
        "__shared__ float s[1 << 20]; s[int(*x)] = 1; *x = s[3];": "too much shared data",
    }
    for body, message in kernels.items():
        assert message in str(error_of(f"__global__ void k(float* x) {{ {body} }}"))
    names = [entry["name"] for entry in query("ls")]
    assert "cuda+host" in names
    assert [name for name in names if "(device)" in name] == []


@pytest.mark.parametrize(
    ("declaration", "call", "name"),
    [
        ("float h(float x) { return x; }", "h(1)", "h"),
        ("static inline auto h(float x) { return x; }", "h(1)", "h"),
        ("template <class T> T h(T x) { return x; }", "h(1)", "h"),
        ("struct S { float h() const { return 1; } };", "S().h()", "h"),
        ("float h(double) { return 1; } __device__ float h(int) { return 2; }", "h(1.)", "h"),
        ("", "rand()", "rand"),
    ],
)
def test_a_call_of_a_host_function_says_so_at_the_call(declaration, call, name):
    error = error_of(f"{declaration}\n__global__ void k(float* y) {{\n  y[0] = {call};\n}}")
    assert f"device code cannot call the host function '{name}'" in str(error)
    assert error.diagnostics[0].line == 3


def test_a_host_function_that_is_reached_indirectly_is_named():
    error = error_of("""
        inline float slow() { return 1; }
        __host__ __device__ float either() { return slow(); }
        __global__ void k(float* y) { *y = either(); }""")
    assert "cannot call the host function 'slow'" in str(error)


def test_a_throw_that_a_kernel_reaches_is_refused():
    error = error_of("""
        __host__ __device__ int Half(int n) { return n % 2 ? throw 1 : n / 2; }
        __global__ void k(int* y) { *y = Half(*y); }""")
    assert "device code cannot throw" in str(error)


def test_an_error_in_a_template_shows_the_chain_down_to_the_launch():
    text = str(
        error_of("""template <class T> __device__ void add(T& a, T b) { a += b; }
            template <class T, int N> __global__ void step(T* x) { add(x[0], x[N]); }
            void fine(float* x) { step<float, 32><<<1, 1>>>(x); }
            void go(void* x) { step<float2, 64><<<1, 1>>>((float2*)x); }""")
    )
    chain = [
        "[0]:1:",
        "[0]:2:",
        "[with T=float2, N=64]",
        "[0]:4:",
        "host code uses that kernel here",
    ]
    places = [text.index(part) for part in chain]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("setup", "value"),
    [
        # A slice cannot tell which definition to restore.
        (
            '#ifdef A\n#define V 1\n#else\n#define V 4\n#endif\n#pragma push_macro("V")\n#undef V\n'
            '#pragma pop_macro("V")',
            "V",
        ),
        ("#define SUM (__COUNTER__ + __COUNTER__)", "SUM % 2 + 3"),
        ("struct Tail { int size; int items[]; };", "sizeof(Tail)"),
        ("", "0 ?: 4"),
        (
            "#define OR(on_failure) ({ on_failure; 0; })\n"
            "__device__ int f() { OR(return 4); return 5; }",
            "f()",
        ),
        (
            '#define N 4\n#pragma push_macro("N")\n#undef N\n#define N 2\n#ifdef A\n'
            '#pragma pop_macro("N")\n#else\n#pragma pop_macro("N")\n#endif',
            "N",
        ),
        (
            "struct P { int a, b; };\nstruct A { __device__ operator int() const { return 3; }\n"
            "  __device__ bool operator==(int) const { return false; } };",
            "P{.b = 3}.b + (3 == A())",
        ),
        ("", "({ int i = 0; for (;; ++i) if (i == 4) break; i; })"),
    ],
)
def test_valid_code_that_nvrtc_refuses_still_builds(setup, value):
    source = f"{setup}\n__global__ void k(int* x) {{ *x = 1000 * ({value}) + 7; }}"
    info = hotjit.build_inline(cuda_sources=source, arch="compute_90")
    assert info.device_compiler == "clang"
    assert b"4007" in info.device_code("compute_90")


@pytest.mark.parametrize(
    "body",
    [
        "switch (6) { case 0 ... 3: return 1; case 4 ... 7: return 4; } return 0;",
        "return ({ int a = 1; if (a) { a += 3; } a; });",
        "return ((int2){3, 4}).y;",
        "auto half = [](int n) constexpr { return n % 2 ? throw 1 : n / 2; }; return half(8);",
        "int2 a[] = {{1, 2}, {3, 4}}; auto it = std::begin(a); std::advance(it, 1); return it->y;",
        "return std::fpclassify(1.f) * std::isnormal(1.) * std::isgreater(2, 1.f);",
    ],
)
def test_what_nvcc_gets_wrong_or_nvrtc_lacks_has_its_meaning_in_cpp(body):
    source = f"__device__ int f() {{ {body} }} __global__ void k(int* x) {{ *x = 1000 * f() + 7; }}"
    info = hotjit.build_inline(cuda_sources=source, arch="compute_90", device_compiler="nvrtc")
    assert b"4007" in info.device_code("compute_90")
