"""What g++ accepts builds, and gives what g++'s build gives."""

import ctypes
import re
import shlex
from pathlib import Path

import hotjit
import pytest
from support import toolkit

KERNEL = "__global__ void k(float* x) { *x = 1; }\n"
ONE = "int f() { return 1; }"
TUNING = shlex.split(
    "-fno-tree-loop-vectorize -ftree-loop-im -fopt-info-vec-missed=v.txt -fipa-pta -fconcepts "
    "-fvect-cost-model=cheap -mno-avx256-split-unaligned-load -fdump-tree-all -mtune=intel "
    "-fno-lifetime-dse -fdiagnostics-urls=never -fsched-stalled-insns=2 -fvar-tracking -gbtf "
    "-falign-loops=24 -falign-functions=32:8"
)


def run_with_gcc(source, flags, tmp_path):
    (tmp_path / "gcc.cc").write_text(source + '\nextern "C" int entry() { return f(); }')
    output = tmp_path / "gcc.so"
    toolkit.run("g++", "-O2", "-shared", "-fPIC", *flags.split(), tmp_path / "gcc.cc", "-o", output)
    return ctypes.CDLL(str(output)).entry()


def dropped(info):
    return re.findall(r"dropped the flag '(.*?)'", info.log)


@pytest.mark.parametrize(
    "options",
    [
        {"cpp_sources": ONE, "extra_cflags": [*TUNING, "-Werror"]},
        {"cpp_sources": ONE, "extra_ldflags": TUNING},
        {"cpp_sources": ONE, "extra_cflags": TUNING, "extra_ldflags": TUNING},
        *(
            {
                "cuda_sources": KERNEL + ONE,
                "extra_cuda_cflags": ["-Xcompiler", ",".join(TUNING)],
                "arch": "sm_90",
                "device_compiler": compiler,
            }
            for compiler in ("nvrtc", "clang")
        ),
    ],
)
def test_a_flag_that_only_tunes_gcc_is_dropped_with_one_notice(options):
    module = hotjit.load_inline(**options)
    assert (module.f(), dropped(module.info)) == (1, TUNING)


def test_every_switch_of_gccs_optimiser_is_taken_unless_it_changes_meaning():
    listed = re.findall(r"^  -f([\w-]+) ", toolkit.run("g++", "--help=optimizers"), re.M)
    passes = [name for name in listed if re.match("tree-|ipa-|sched|ira-|loop-|split-|ssa-", name)]
    assert len(passes) > 80
    flags = [f"-f{negation}{name}" for name in passes for negation in ("", "no-")]
    assert hotjit.load_inline(ONE, extra_cflags=flags).f() == 1


@pytest.mark.parametrize(
    "flag",
    [
        *("-fno-tree-loop-vectorise", "-fvect-cost-model=cheep", "-fopt-info-vex", "-fipa-ptaa"),
        *("-fimplicit-constexpr", "-fno-weak", "-fpcc-struct-return", "-mpc32", "-fgnu-tm"),
    ],
)
def test_a_misspelt_flag_or_one_that_changes_meaning_is_refused_by_name(flag):
    with pytest.raises(hotjit.CompileError, match=flag):
        hotjit.build_inline(ONE, extra_cflags=flag)


def test_a_flag_that_clang_spells_otherwise_takes_effect():
    source = """constexpr int count() { int n = 0; while (n < 1100000) ++n; return n; }
        int f() { constexpr int n = count(); return n + __LZCNT__ + __POPCNT__; }"""
    flags = "-mabm -fconstexpr-loop-limit=9000000 -fconstexpr-ops-limit=90000000"
    assert hotjit.load_inline(source, extra_cflags=flags).f() == 1100002


BINDING = "#include <map>\n#include <tuple>\nstruct P { int a, b; };\n"
SUM = "#pragma omp parallel for reduction(+ : s)\nfor (int i = 0; i < 8; ++i)"
HABITS = {
    "a region reads a binding": BINDING
    + f"int f() {{ int s = 0; auto [a, b] = std::tuple{{2, 3}};\n{SUM} s += a * b;\n"
    "return s + __LINE__; }",
    "a region writes a binding": BINDING
    + "int f() { P p{1, 2}; auto& [a, b] = p;\n#pragma omp parallel num_threads(2)\n{\n"
    "#pragma omp atomic\na += b;\n}\nreturn p.a; }",
    "a clause names a binding": BINDING
    + "int f() { auto [a, b] = P{1, 2};\n#pragma omp parallel firstprivate(a) num_threads(1)\n"
    "b = a + 4;\nreturn 10 * a + b; }",
    "a loop's binding, in a template, before an else": BINDING
    + "template <class M> int g(M m) { int s = 0; for (auto [k, v] : m) if (k > 1)\n"
    f"{SUM} s += k * v; else s += 1000; return s; }}\n"
    "int f() { return g(std::map<int, int>{{1, 2}, {3, 4}}) + g(std::map<long, char>{{5, 6}}); }",
    "bindings outside and inside nested regions": BINDING
    + "int f() { int s = 0; auto [a, b] = P{1, 2};\n#pragma omp parallel num_threads(2)\n"
    "{ auto [c, d] = P{3, 4};\n#pragma omp for reduction(+ : s)\n"
    "for (int i = 0; i < 8; ++i) s += [&] { return i; }() + a + d; }\nreturn s; }",
    "a binding in a macro's region": BINDING
    + '#define EACH(i) _Pragma("omp parallel for reduction(+ : s)") for (int i = 0; i < 8; ++i)\n'
    "int f() { int s = 0; auto [a, b] = P{2, 3}; EACH(i) s += b; return s; }",
    "a variable array of zeros": "int g(int n) { float a[n] = {0.0f}; long b[n * n]{};\n"
    "a[1] = 2; return a[0] + a[1] + b[8] + sizeof b; } int f() { return g(3); }",
    "hints that g++ ignores": "int g(int n) { int s = 0;\n#pragma unroll n\n"
    "for (int i = 0; i < n; ++i) s += i;\n#pragma unroll\n#pragma omp simd reduction(+ : s)\n"
    "for (int i = 0; i < n; ++i) s += i;\n#pragma unroll\nreturn s; } int f() { return g(5); }",
    "a macro straight after a string": '#define X "yz"\nint f() { return sizeof "x"X; }',
    "a template keyword with no arguments": "struct A { template <class U> static U id(U u) {"
    " return u; } }; template <class T> int g() { return T::template id(3); }"
    " int f() { return g<A>(); }",
    "a pragma that makes overflow wrap": '#pragma GCC optimize("O3", "wrapv")\n'
    "__attribute__((noinline)) int g(int x) { return x + 1 > x; }\n"
    "int f() { volatile int most = 2147483647; return g(most); }",
    "a constant behind a function and a template": "#include <array>\n#include <cmath>\n"
    "template <int N> constexpr int side() { return std::ceil(sqrt(N)); }\n"
    "int f() { const int bits = log2(256); return std::array<char, side<50>() + bits>().size(); }",
    "a math function's address beside a constant": "#include <algorithm>\n#include <math.h>\n"
    "constexpr float k = sqrtf(16); int f() { float x[] = {k}; double (*p)(double) = floor;"
    " std::transform(x, x + 1, x, sqrtf); return p(x[0] + pow(x[0], 3)); }",
    "constant strings and integers": "#include <cstdlib>\n#include <cstring>\n"
    'int f() { constexpr int n = strlen("four") + std::abs(-3); return n; }',
}


@pytest.mark.parametrize("habit", HABITS)
def test_a_habit_means_what_it_does_under_gcc(habit, tmp_path):
    module = hotjit.load_inline(HABITS[habit], extra_cflags="-fopenmp", functions="f")
    assert module.f() == run_with_gcc(HABITS[habit], "-fopenmp", tmp_path)


@pytest.mark.parametrize("flags", ["", "-fopenmp"])
def test_a_pragma_may_stand_among_a_macros_arguments(flags):
    source = f"""{BINDING}#define CALL(...) __VA_ARGS__()
        int f() {{ int s = 0; CALL([&] {{ auto [c, d] = P{{4, 5}};
        {SUM} s += c; }});
        return 100 * s + __LINE__; }}"""
    assert hotjit.load_inline(source, extra_cflags=flags).f() == 3208


def test_a_header_is_repaired_and_still_followed(tmp_path):
    results = []
    for value in (3, 4):
        (tmp_path / "sum.h").write_text(
            f"#pragma once\n{BINDING}inline int sum() {{ int s = 0; auto [a, b] = P{{{value}, 0}};"
            f"\n{SUM} s += a;\nreturn s; }}"
        )
        source = '#include "sum.h"\n#include "sum.h"\nint f() { return sum(); }'
        options = {"extra_cflags": "-fopenmp", "extra_include_paths": tmp_path}
        results.append(hotjit.load_inline(source, **options).f())
    assert results == [24, 32]


@pytest.mark.parametrize(
    "habit", ["a region reads a binding", "a constant behind a function and a template"]
)
@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_cuda_sources_host_code_has_the_habits(habit, compiler, tmp_path):
    source = KERNEL + HABITS[habit]
    if compiler == "clang":
        source += "\nconstexpr float kScale = 1 / std::sqrt(64);"
        source += "__global__ void scale(float* x) { *x = sinf(*x) * kScale + std::pow(*x, 2.5); }"
    options = {"arch": "sm_90", "extra_cuda_cflags": "-Xcompiler -fopenmp"}
    module = hotjit.load_inline(cuda_sources=source, device_compiler=compiler, **options)
    assert module.f() == run_with_gcc("\n" + HABITS[habit], "-fopenmp", tmp_path)


@pytest.mark.parametrize(
    ("source", "line", "way_round"),
    [
        (
            "struct B { int a : 3, b; };\nint f() { int s = 0; auto [a, b] = B{};\n"
            f"{SUM} s += a; return s; }}",
            4,
            "Copy it to a variable before the OpenMP directive",
        ),
        (
            f"{BINDING}int f() {{ int s = 0; auto [a, b] = P{{}};\n"
            f"{SUM} {{ decltype(a) copy = a; s += ++copy; }} return s; }}",
            6,
            "Copy it to a variable before the OpenMP directive",
        ),
        ("void f(int n) { int a[n] = {1, 2}; }", 1, "Assign the elements after the declaration"),
        ("constexpr double x = j0(1.0);", 1, "'j0'(.|\n)*const instead of constexpr"),
        ("constexpr double x = __builtin_sqrt(2.0);", 1, "leave out the __builtin_"),
        ("constexpr double x = std::sin(1e300);", 1, "const instead of constexpr"),
        ("constexpr double x = std::sqrt(-1.0);", 1, "must be initialized by a constant"),
        ('#pragma GCC target("avx22")', 1, "'avx22' in #pragma GCC target"),
        (HABITS["a region reads a binding"] + "\nint g() { return oops; }", 8, "'oops'"),
    ],
)
def test_what_cannot_be_repaired_is_explained_at_its_line(source, line, way_round):
    with pytest.raises(hotjit.CompileError, match=way_round) as raised:
        hotjit.build_inline(source, extra_cflags="-fopenmp")
    assert [diagnostic[1] for diagnostic in raised.value.diagnostics] == [line]


AVX = "__m256 v = _mm256_set1_ps(x); return _mm256_cvtss_f32(_mm256_fmadd_ps(v, v, v));"
TARGET = '#pragma GCC target("avx2,fma")\n'
INCLUDE = "#include <immintrin.h>\n"
TARGETS = {
    "before the header": f"{TARGET}{INCLUDE}float f(float x) {{ {AVX} }}",
    "after a declaration": f"{INCLUDE}float f(float x);\n{TARGET}float f(float x) {{ {AVX} }}",
    "in a contest's spelling": '#pragma GCC optimize("O3,unroll-loops")\n'
    '#pragma GCC target "sse4,popcnt,abm,mmx,avx,tune=native"\n_Pragma("GCC target(\\"fma\\")")\n'
    f"#include <vector>\n{INCLUDE}float f(float x) {{ std::vector<float> w(9, x);\n"
    f"#pragma GCC ivdep\nfor (float y : w) x = y;\n{AVX} }}",
    "as a processor": f'#pragma GCC target("arch=haswell")\n{INCLUDE}float f(float x) {{ {AVX} }}',
    "in a template, a class and a lambda": f"{INCLUDE}#pragma GCC push_options\n{TARGET}"
    f"template <class T> struct S {{ T g(T x) {{ return [&] {{ {AVX} }}(); }} }};\n"
    "#pragma GCC pop_options\nfloat f(float x) { return S<float>().g(x); }",
    "in a member's initialiser": f"{TARGET}{INCLUDE}float x3; struct V {{ __m256 a = "
    "_mm256_set1_ps(x3), b = _mm256_fmadd_ps(a, a, a); };"
    "float f(float x) { x3 = x; V v; return v.b[7]; }",
    "with an attribute": f'{INCLUDE}#pragma GCC target("avx2")\n'
    '__attribute__((target("fma"))) float f(float x) {'
    f" x = _mm256_cvtsi256_si32(_mm256_abs_epi32(_mm256_set1_epi32(x))); {AVX} }}",
    "through a library's template": f"#include <functional>\n#include <numeric>\n{TARGET}{INCLUDE}"
    "struct Step { __m256 operator()(__m256 v, int) { return _mm256_fmadd_ps(v, v, v); } };\n"
    "float f(float x) { int one[1] = {};"
    " return std::accumulate(one, one + 1, _mm256_set1_ps(x), Step())[7]; }",
    "in a region and a global": f"{TARGET}{INCLUDE}volatile float two = 2;\n"
    "const __m256 kZero = _mm256_addsub_ps(_mm256_set1_ps(two), _mm256_set1_ps(two));\n"
    "__attribute__((noinline)) static __m256 wide(float x) { return _mm256_set1_ps(x); }\n"
    "float f(float x) { float y;\n#pragma omp parallel\n#pragma omp single\n"
    "y = _mm256_fmadd_ps(wide(x), wide(x), wide(x))[7] + kZero[6];\nreturn y; }",
}


def call_if_possible(module):
    """A processor without AVX2 can only show that the module builds and loads."""
    has_avx2 = {"avx2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())
    assert not has_avx2 or module.f(3) == 12
    code = toolkit.run("objdump", "-d", module.info.path)
    assert "vfmadd" in code
    assert "zmm" not in code


@pytest.mark.parametrize("form", TARGETS)
def test_a_target_pragma_enables_its_intrinsics(form):
    call_if_possible(hotjit.load_inline(TARGETS[form], extra_cflags="-Wall -Werror -fopenmp"))


def test_a_target_pragma_works_in_c_and_in_cuda(tmp_path):
    (tmp_path / "a.c").write_text(
        TARGETS["before the header"].replace("float f", "#if __AVX2__\nfloat f")
        + "\n#endif\n#pragma GCC reset_options\n#if __AVX2__\n#error\n#endif"
    )
    call_if_possible(hotjit.load(tmp_path / "a.c"))
    source = TARGETS["before the header"] + KERNEL
    call_if_possible(hotjit.load_inline(cuda_sources=source, arch="sm_90"))


@pytest.mark.parametrize("end", ["pop_options", "reset_options"])
def test_code_after_a_targets_end_is_for_any_processor(end):
    source = f"{INCLUDE}#pragma GCC push_options\n{TARGET}#pragma GCC {end}\n"
    with pytest.raises(hotjit.CompileError, match="requires target feature"):
        hotjit.build_inline(source + f"float f(float x) {{ {AVX} }}")


def test_a_vector_is_not_handed_to_a_library_in_the_wrong_place():
    source = f'{TARGET}{INCLUDE}extern "C" __m256 _ZGVdN8v_expf(__m256);'
    source += "float f(float x) { return _ZGVdN8v_expf(_mm256_set1_ps(x))[7]; }"
    with pytest.raises(hotjit.CompileError, match="add the flag -mavx"):
        hotjit.build_inline(source, extra_ldflags="-lmvec")
    assert hotjit.build_inline(source, extra_cflags="-mavx", extra_ldflags="-lmvec").path


def test_a_regions_target_does_not_spread_to_other_functions():
    source = TARGETS["in a region and a global"] + "\n#pragma GCC reset_options\n"
    source += 'extern "C" void plain(float* x) { for (int i = 0; i < 64; ++i) x[i] *= 3; }'
    path = hotjit.build_inline(source, extra_cflags="-fopenmp").path
    assert "\tmulps" in toolkit.run("objdump", "--disassemble=plain", path)


def test_a_large_header_may_set_the_target_for_its_includer(tmp_path):
    (tmp_path / "large.h").write_text(f"{TARGET}{INCLUDE}//{'.' * 300_000}\n")
    source = f"#include <large.h>\nfloat f(float x) {{ {AVX} }}"
    call_if_possible(hotjit.load_inline(source, extra_include_paths=tmp_path))


def test_remarks_reach_the_log_only_when_they_are_asked_for():
    source = "void f(float* x, int n) {\n  for (int i = 0; i < n; i++) x[i] *= 3; }"
    source += "void g(int* x) {\n  while (*x) x += *x; *x = 1; }"
    log = hotjit.build_inline(source, extra_cflags="-Rpass=loop-vec -Rpass-missed=loop-vec").log
    assert re.search(r"^cpp_sources\[0\]:2:3: remark: vectorized loop.*-Rpass=loop-vec", log, re.M)
    assert re.search(r"^cpp_sources\[0\]:3:3: remark: loop not vec.*-Rpass-missed=", log, re.M)
    assert hotjit.build_inline(source).log == ""


def test_a_missing_openmp_symbol_names_the_flag():
    with pytest.raises(hotjit.CompileError, match=r"'omp_get_max_threads'.*-fopenmp"):
        hotjit.build_inline("#include <omp.h>\nint f() { return omp_get_max_threads(); }")


def test_a_function_in_a_namespace_names_the_argument_that_exports_it():
    source = "namespace ops { int f() { return 1; } }"
    remedy = re.escape('functions=["ops::f"]')
    module = hotjit.load_inline(source)
    for name in ("f", "ops", "ops::f"):
        with pytest.raises(AttributeError, match=remedy):
            getattr(module, name)
    with pytest.raises(hotjit.CompileError, match=remedy):
        hotjit.build_inline(source, functions="f")
