"""A flag or variable that can change the result is honoured, or refused by name."""

import re

import hotjit
import pytest

KERNEL = "__global__ void k(float* x) { *x = 1; }\n"
VALUE = "#ifndef V\n#define V 0\n#endif\nint f() { return V; }"


def build(source, flags, arch="sm_90", **options):
    return hotjit.build_inline(cuda_sources=source, extra_cuda_cflags=flags, arch=arch, **options)


@pytest.mark.parametrize(
    ("flags", "source"),
    [
        ("-Werror all-warnings", "__global__ void k(float* x) { float unset; *x = unset; }"),
        ("--Werror=reorder,all-warnings", "__global__ void k() { int never_used; }"),
        ("-Xcudafe --promote_warnings", "__global__ void k(int* x) { *x = 1 / 0; }"),
        ("-Werror all-warnings", KERNEL + "int host() {}"),
        ("-Xcudafe=--diag_error=549", "__global__ void k(float* x) { float unset; *x = unset; }"),
        (
            "-Werror reorder",
            "struct S { int a, b; __device__ S() : b(1), a(2) {} };"
            "__global__ void k(int* x) { *x = S().a; }",
        ),
        (
            "-Werror deprecated-declarations",
            "[[deprecated]] __device__ void old() {} __global__ void k() { old(); }",
        ),
    ],
)
def test_werror_fails_a_build_that_passes_without_it(flags, source):
    build(source, "")
    with pytest.raises(hotjit.CompileError, match=r"^cuda_sources\[0\]:\d+:\d+: error"):
        build(source, flags)


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_werror_does_not_blame_the_source_for_what_slicing_removed(compiler):
    source = """#include <cuda_fp16.h>
        constexpr int kBlock = 64;
        static int launches;
        static __host__ __device__ int twice(int n) { return 2 * n; }
        namespace { __device__ float scale; }
        __global__ void k(half* x) { *x = __float2half(scale); }
        int run(half* x) { k<<<1, kBlock>>>(x); return twice(++launches); }"""
    assert build(source, "-Werror all-warnings", device_compiler=compiler).kernels


@pytest.mark.parametrize(
    "flag",
    ["-w", "-diag-suppress 1215", "-Xcudafe --diag_suppress=1215", "-Wno-deprecated-declarations"],
)
def test_a_silenced_warning_is_no_error(flag):
    source = "[[deprecated]] __device__ void old() {} __global__ void k() { old(); }"
    assert build(source, f"-Werror all-warnings {flag}").kernels


def test_werror_reaches_hips_device_half():
    assert build(
        "constexpr int kUsed = 1; int f() { return kUsed; }" + KERNEL, "-Wall -Werror", "gfx90a"
    )
    with pytest.raises(hotjit.CompileError, match="unused variable"):
        build("__global__ void k() { int never_used; }", "-Wall -Werror", "gfx90a")


def test_a_flag_that_changes_the_language_reaches_hips_device_half():
    assert build("__global__ void k() { static_assert(sizeof(char8_t)); }", "-fchar8_t", "gfx90a")


@pytest.mark.parametrize(
    ("flags", "arch", "named"),
    [
        ("-Werror missing-launch-bounds", "sm_90", "missing-launch-bounds"),
        ("-Xcudafe --unsigned_chars", "sm_90", "--unsigned_chars"),
        ("-Xfatbin --cmdline=-O0", "sm_90", "--cmdline"),
        ("-Xptxas --options-file=a", "sm_90", "--options-file"),
        ("-Xcompiler -fsingle-precision-constant", "sm_90", "-fsingle-precision-constant"),
        ("-Xcompiler -fabi-version=2", "sm_90", "-fabi-version=2"),
        ("-fgpu-default-stream=per-thread", "gfx90a", "-fgpu-default-stream"),
        ("-Xarch_device -fgpu-rdc", "gfx90a", "-fgpu-rdc"),
        ("-Xarch_host -DA=1", "gfx90a", "-DA=1"),
        ("-Xarch_host -fgpu-default-stream=per-thread", "gfx90a", "-fgpu-default-stream"),
        ("-Xarch_device -includea.h", "gfx90a", "-includea.h"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(flags, arch, named):
    with pytest.raises(hotjit.CompileError, match=f"cannot use the flag '.*{named}"):
        build(KERNEL, flags, arch)


def test_flags_that_change_nothing_still_pass():
    flags = "-Xfatbin -compress-all -Xcudafe --diag_suppress=code_is_unreachable -ccbin g++"
    assert build(KERNEL, flags).key == build(KERNEL, "-Xcompiler -fabi-version=0").key
    assert build(KERNEL, "-fgpu-default-stream=legacy", "gfx90a").kernels


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", ["sqrt.rn", "div.rn"]),
        ("-prec-div=false", ["sqrt.rn", "div.full"]),
        ("-prec-sqrt=false", ["sqrt.approx", "div.rn"]),
        ("--use_fast_math", ["sqrt.approx", "div.approx"]),
        ("--use_fast_math -prec-sqrt=true -prec-div=true", ["sqrt.rn", "div.rn"]),
    ],
)
def test_both_device_compilers_round_as_the_flags_say(compiler, flags, expected):
    source = "__global__ void k(float* x) { x[0] = sqrtf(x[1]) / x[2]; }"
    ptx = build(source, flags, "compute_90", device_compiler=compiler).device_code("compute_90")
    assert re.findall(r"\b(?:sqrt|div)\.\w+", ptx.decode()) == expected


def test_clangs_device_back_end_refuses_an_llvm_option_that_is_more_than_tuning():
    options = {"arch": "gfx90a", "device_compiler": "clang"}
    assert "goes without" in build(KERNEL, "-mllvm -amdgpu-early-inline-all=true", **options).log
    with pytest.raises(hotjit.CompileError, match="-mllvm -enable-no-nans-fp-math"):
        build(KERNEL, "-mllvm -enable-no-nans-fp-math", **options)


@pytest.mark.parametrize(("value", "copies"), [("true", 2), ("false", 1)])
def test_static_stubs_give_each_file_its_own_kernel_template(tmp_path, value, copies):
    for name in "ab":
        (tmp_path / f"{name}.cu").write_text(
            f"template <class T> __global__ void k() {{}}\n"
            f"void* {name}() {{ return (void*)k<int>; }}"
        )
    flag = f"-static-global-template-stub={value}"
    module = hotjit.load(sorted(tmp_path.iterdir()), arch="sm_90", extra_cuda_cflags=flag)
    assert len({module.a().value, module.b().value}) == copies


@pytest.mark.parametrize(
    ("variable", "arch", "expected"),
    [
        ("NVCC_PREPEND_FLAGS", "sm_90", [1, 2]),
        ("NVCC_APPEND_FLAGS", "sm_90", [1, 1]),
        ("HIPCC_COMPILE_FLAGS_APPEND", "gfx90a", [1, 1]),
    ],
)
def test_the_vendors_variables_add_flags_in_their_place(monkeypatch, variable, arch, expected):
    def value(flags):
        return hotjit.load_inline(cuda_sources=VALUE, arch=arch, extra_cuda_cflags=flags).f()

    assert value("") == 0
    monkeypatch.setenv(variable, "-UV -DV=1")
    assert [value(""), value("-UV -DV=2")] == expected


def test_each_language_has_its_own_include_variable(tmp_path, monkeypatch):
    for value, variable in enumerate(["C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"], 1):
        (tmp_path / variable).mkdir()
        (tmp_path / variable / "v.h").write_text(f"#define V {value}")
        monkeypatch.setenv(variable, str(tmp_path / variable))
    (tmp_path / "a.c").write_text("#include <v.h>\nint in_c(void) { return V; }")
    (tmp_path / "b.cc").write_text("#include <v.h>\nint in_cpp() { return V; }")
    module = hotjit.load([tmp_path / "a.c", tmp_path / "b.cc"])
    assert (module.in_c(), module.in_cpp()) == (1, 2)


def test_an_empty_element_of_cpath_is_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CPATH", ":/nowhere")
    results = []
    for folder, value in (("a", 1), ("b", 2), ("c", 1)):
        (tmp_path / folder).mkdir()
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "v.h").write_text(f"#define V {value}\n")
        module = hotjit.load_inline("#include <v.h>\n" + VALUE)
        results.append((module.f(), module.info.cache_hit))
    assert results == [(1, False), (2, False), (1, True)]


def test_hotjits_switches_take_words_and_refuse_nonsense(monkeypatch, unseen):
    monkeypatch.setenv("HOTJIT_FOLLOW_STREAM", "False")
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "off")
    assert build(KERNEL + unseen, "").stream_mode == "off"
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "true")
    with pytest.raises(hotjit.CompileError, match="HOTJIT_NO_COMPILE is set"):
        hotjit.build_inline(unseen)
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "maybe")
    with pytest.raises(ValueError, match="HOTJIT_NO_COMPILE is 'maybe'"):
        hotjit.build_inline(unseen)


@pytest.mark.parametrize(
    "macro", ["-DA=a\\", "-DA=\\ ", "-DA=1//\\", "-DA=1\n#undef W", '-DA="/*"']
)
def test_a_macro_ends_with_its_own_flag(macro):
    flags = ["-DW=1", f"'{macro}'", "-DV=W"]
    assert hotjit.load_inline(VALUE, extra_cflags=flags).f() == 1
    assert build("__global__ void k() { static_assert(V == 1); }", flags).kernels


def test_a_macro_that_opens_a_comment_is_refused_as_by_gcc():
    with pytest.raises(hotjit.CompileError, match="a comment is not closed"):
        hotjit.load_inline(VALUE, extra_cflags=["-DA=/*", "-DV=1", "-DB=*/"])


@pytest.mark.parametrize("argument", ["files", "extra_include_paths", "build_directory", "name"])
def test_a_path_is_not_cut_at_a_nul(tmp_path, argument):
    (tmp_path / "a.cc").write_text(VALUE)
    arguments = {"files": tmp_path / "a.cc", argument: f"{tmp_path}/a.cc\0.cc"}
    with pytest.raises(ValueError, match=f"{argument} holds a NUL"):
        hotjit.load(**arguments)
