"""Device code gets the host's own C++ library, and what stays hotjit's is held against it."""

import re
from pathlib import Path

import hotjit
import pytest
from support import toolkit

SOURCE = Path(__file__).with_name("standard_library.cu")


@pytest.mark.parametrize("standard", [17, 20])
@pytest.mark.parametrize("release", [11, 12, 13, 14])
def test_nvrtc_reads_the_library_of_each_gcc(release, standard):
    text = SOURCE.read_text() + f"__device__ int check[_GLIBCXX_RELEASE == {release} ? 1 : -1];"
    flags = [
        f"-std=c++{standard}",
        f"-Xcompiler=--gcc-install-dir={toolkit.gcc_installation(release)}",
    ]
    info = hotjit.build_inline(
        cuda_sources=text, extra_cuda_cflags=flags, arch="sm_90", device_compiler="nvrtc"
    )
    assert "use" in [kernel.name for kernel in info.kernels]


def test_hiprtc_reads_the_library_too():
    info = hotjit.build_inline(
        cuda_sources=SOURCE.read_text(), backend="hip", arch="gfx90a", device_compiler="hiprtc"
    )
    assert [kernel.name for kernel in info.kernels] == ["use"]


def functions_of_cmath():
    """What the real <cmath> brings into std, but for long double's and the special functions."""
    text = next(toolkit.gcc_installation(14).glob("include/c++/cmath")).read_text()
    names = set(re.findall(r"^ *using ::(\w+);", text, re.MULTILINE))
    names -= {name + "l" for name in names} | {"double_t", "float_t", "nexttoward", "nexttowardf"}
    return names | set(re.findall(r"^ *(is\w+|fpclassify|signbit)\(float", text, re.MULTILINE))


def test_each_function_of_cmath_takes_and_gives_the_hosts_types():
    """Clang evaluates each constant in the host's <cmath>, and NVRTC in hotjit's."""
    names = sorted(functions_of_cmath())
    assert len(names) > 110
    calls = "".join(
        f"""struct Call_{name} {{
              template <class... A>
              __host__ __device__ auto operator()(A... a) -> decltype(std::{name}(a...));
            }};
            void use_{name}() {{ check<Call_{name}, kAll<Call_{name}>><<<1, 1>>>(); }}\n"""
        for name in names
    )
    source = """
        #include <type_traits>
        template <class Call, class... A>
        constexpr unsigned long Kind() {
          if constexpr (std::is_invocable_v<Call, A...>) {
            using R = std::invoke_result_t<Call, A...>;
            return sizeof(R) + 16 * std::is_floating_point_v<R>;
          }
          return 0;
        }
        template <class... A> struct List {};
        template <class Call, class... A>
        constexpr unsigned long Mix(unsigned long hash, List<A...>) {
          return hash * 33 + Kind<Call, A...>();
        }
        template <class Call, class... Lists>
        constexpr unsigned long Hash() {
          unsigned long hash = 0;
          ((hash = Mix<Call>(hash, Lists())), ...);
          return hash;
        }
        using F = float; using D = double; using I = int;
        template <class Call>
        constexpr unsigned long kAll = Hash<Call, List<F>, List<D>, List<I>, List<long>,
            List<F, F>, List<D, D>, List<F, D>, List<F, I>, List<I, I>, List<F, F, F>,
            List<F, D, I>, List<F, I*>, List<F, F*>, List<F, F, I*>, List<const char*>>();
        template <class Call, unsigned long kOfHost>
        __global__ void check() { static_assert(kAll<Call> == kOfHost); }
    """
    info = hotjit.build_inline(
        cuda_sources=source + calls, functions=[], arch="sm_90", device_compiler="nvrtc"
    )
    assert len(info.kernels) == len(names)


BIT_FUNCTIONS = [
    f"__builtin_{name}{suffix}({value})"
    for name in ("clz", "ctz", "popcount", "ffs", "parity")
    for suffix in ("", "l", "ll")
    for value in ("1", "0x50", "0x80000000")
]
OTHER_BUILTINS = """
    __builtin_ffs(0); __builtin_clzl(1ul << 63); __builtin_bswap16(0x1234)
    __builtin_bswap32(0x12345678); __builtin_bswap64(0x123456789abcdef); __builtin_strlen("four")
    __builtin_strcmp("ab", "b") < 0; __builtin_memcmp("ab", "aa", 2) > 0
    Overflows<int>(2147483647, 1); Overflows<unsigned>(-1, 2); Overflows<long>(~0ul, 2u)
    Overflows<unsigned long>(~0ul, ~0ul); Overflows<long>(~0ul, ~0ul); Overflows<char>(-8, 16)
"""


def test_gccs_built_ins_give_the_hosts_values():
    expressions = BIT_FUNCTIONS + re.split(r"\s*[;\n]\s*", OTHER_BUILTINS.strip())
    source = """
        template <class R, class A, class B>
        constexpr unsigned long Overflows(A a, B b) {
          R sum = 0, difference = 0, product = 0;
          const int flags = __builtin_add_overflow(a, b, &sum) +
              2 * __builtin_sub_overflow(a, b, &difference) +
              4 * __builtin_mul_overflow(a, b, &product);
          return ((sum * 31ul + difference) * 31 + product) * 8 + flags;
        }
    """
    for i, expression in enumerate(expressions):
        source += f"""
            template <auto kOfHost>
            __global__ void k{i}() {{ static_assert(({expression}) == kOfHost); }}
            template __global__ void k{i}<({expression})>();"""
    info = hotjit.build_inline(cuda_sources=source, arch="sm_90", device_compiler="nvrtc")
    assert len(info.kernels) == len(expressions)
