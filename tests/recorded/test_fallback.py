"""What NVRTC cannot build goes to Clang's device back end, and says why."""

import struct

import hotjit
import pytest
from support.producers import Array

LAMBDA = """
template <class Body>
__global__ void each(int n, Body body) { if (threadIdx.x < n) body(threadIdx.x); }
static __constant__ float scale;
void run(float* x, int n) {
  cudaMemcpyToSymbol(scale, x, 4);
  each<<<1, n>>>(n, [x] __device__(int i) { x[i] = scale * expf(x[i]); });
}"""

TUPLE = """
#include <tuple>
using Pair = std::tuple<int, float>;
__global__ void second(float* x, Pair pair) { *x = std::get<1>(pair); }
void run(float* x, int n) { second<<<1, 1>>>(x, {n, 2.f}); }"""

ENGINE = """
#include <random>
using Engine = std::minstd_rand;
__global__ void modulus(long* x) { *x = Engine::modulus; }"""

THRUST = """
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
void run(float* x, int n) { thrust::fill(thrust::device, x, x + n, 1.f); }"""


def load(source, **options):
    return hotjit.load_inline(cuda_sources=source, arch="sm_90", **options)


def test_a_lambda_is_launched_with_its_captures(cuda):
    module = load(LAMBDA, extra_cuda_cflags="--use_fast_math -lineinfo -Xptxas -v -maxrregcount=64")
    assert module.info.device_compiler == "clang"
    assert module.info.fallback_reason.startswith("cuda_sources[0]:7: the kernel 'each' is inst")
    assert "registers" in module.info.log
    module.run(Array(), 32)
    assert cuda.launches[0].arguments == [struct.pack("i", 32), struct.pack("Q", 0x1000)]


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_standard_type_has_the_hosts_layout(cuda, compiler):
    module = load(TUPLE, device_compiler=compiler)
    module.run(Array(), 7)
    assert cuda.launches[0].arguments[1] == struct.pack("fi", 2, 7)


def test_thrust_builds():
    info = hotjit.build_inline(cuda_sources=THRUST, arch="sm_90")
    assert "belongs to a library" in info.fallback_reason
    assert info.device_code("sm_90").startswith(b"\x7fELF")


@pytest.mark.parametrize(
    ("source", "message"), [(LAMBDA, "lambda"), (ENGINE, "Engine")], ids=["lambda", "engine"]
)
def test_a_named_compiler_never_falls_back(source, message):
    with pytest.raises(hotjit.CompileError, match=message):
        load(source, device_compiler="nvrtc")


def test_a_users_mistake_gets_no_second_attempt():
    with pytest.raises(hotjit.CompileError, match='identifier "oops" is undefined'):
        load("__global__ void k(float* x) { *x = oops; }")


def test_clang_can_be_asked_for():
    info = load("__global__ void k() {}", device_compiler="clang").info
    assert (info.device_compiler, info.fallback_reason) == ("clang", None)


@pytest.mark.parametrize("compiler", ["auto", "clang"])
@pytest.mark.parametrize("use", ["__global__ void k(Outer* p) {}", "__constant__ Inner table[2];"])
def test_a_class_that_the_halves_lay_out_differently_is_refused(compiler, use):
    source = """
        struct Inner {
        #ifdef __CUDA_ARCH__
          int b, a;
        #else
          int a, b;
        #endif
        };
        struct Outer { Inner* inner; };"""
    with pytest.raises(hotjit.CompileError, match="'Inner' has another layout on the device"):
        load(source + use, device_compiler=compiler)


def test_a_parameter_whose_size_differs_between_the_halves_is_refused():
    source = "#ifdef __CUDA_ARCH__\nusing Real = float;\n#else\nusing Real = double;\n#endif\n"
    with pytest.raises(hotjit.CompileError, match=r"\[0\]:6:17: error: the kernel 'k' has param"):
        load(source + "__global__ void k(Real) {}")


def test_a_parameter_beyond_4_kib_passes_the_check():
    source = "struct Big { char bytes[20000]; }; __global__ void k(int, Big, short) {}"
    assert load(source).info.device_compiler == "nvrtc"


@pytest.mark.parametrize(
    ("declarations", "value"),
    [
        (
            "template <class> struct T { enum { v = 1 }; };\n"
            "template <> struct T<int> { enum { v = 4 }; std::mutex m; };",
            "T<int>::v",
        ),
        (
            "template <class> constexpr int v = 1;\ntemplate <> constexpr int v<int> = kHosts;",
            "v<int>",
        ),
        (
            "struct B { enum { v = 1 }; }; struct D : B { static const int v = kHosts; };",
            "D::v",
        ),
        (
            "constexpr int v = 1;\n"
            "namespace n { constexpr int v = kHosts; __device__ int g() { return v; } }",
            "n::g()",
        ),
        (
            "constexpr int f(double) { return 1; } constexpr int f(int) { return kHosts; }",
            "f(1)",
        ),
        (
            "using T = char;\n"
            "namespace n { using T = std::once_flag; __device__ int g() { return sizeof(T); } }",
            "n::g()",
        ),
        ("struct C { static constexpr int v = 4; std::mutex m; };", "C::v"),
        (
            "#if defined(__clang__) || !defined(__NVCC__)\n#error\n#endif\n#include <ratio>",
            "std::ratio<8, 2>::num",
        ),
    ],
)
def test_device_code_never_gets_a_stand_in_for_a_host_only_declaration(declarations, value):
    kernel = f"__global__ void k(int* x) {{ *x = 1000 * {value} + 7; }}"
    start = "#include <mutex>\n#define kHosts int(sizeof(std::once_flag))"
    info = hotjit.build_inline(None, [start, declarations, kernel], arch="compute_90")
    assert b"4007" in info.device_code("compute_90")


def test_a_pointer_to_a_standard_complex_can_be_launched():
    assert "k" in load("#include <complex>\n__global__ void k(std::complex<float>* x) { *x = 1; }")
