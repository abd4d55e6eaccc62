"""A build reuses each source's object and each target's device code that an edit has left alone."""

import os
import pty
import subprocess
import sys

import hotjit
import pytest
from support import cubin
from support.processes import run_python

KERNEL = """
__global__ void scale(float* x) { x[threadIdx.x] *= 3; }
void run(float* x) { scale<<<1, 32>>>(x); }
"""


@pytest.fixture
def project(tmp_path, unseen):
    def write(**texts):
        for name, text in texts.items():
            (tmp_path / name.replace("_", ".")).write_text(text + unseen)
        return sorted(path for path in tmp_path.iterdir() if path.suffix in (".cc", ".cu", ".c"))

    return write


def reused(info):
    return sorted(os.path.basename(name) for name in info.reused)


def test_an_edit_rebuilds_only_its_file(project):
    files = project(a_cc="int a() { return 1; }", b_cc="int b() { return 2; }", c_c="int c(void);")
    assert hotjit.load(files).info.reused == []
    module = hotjit.load(project(b_cc="int a(); int b() { return a() + 10; }"))
    assert (reused(module.info), module.a(), module.b()) == (["a.cc", "c.c"], 1, 11)
    assert hotjit.load(files).info.reused == [], "a hit builds nothing, and so reuses nothing"


def test_a_new_file_or_link_flag_rebuilds_no_other(project):
    hotjit.load(project(b_cc="int b() { return 2; }", c_cc="int c() { return 3; }"))
    files = project(a_cc="int a() { return 1; }")
    assert reused(hotjit.load(files).info) == ["b.cc", "c.cc"]
    assert reused(hotjit.load(files, extra_ldflags="-lm").info) == ["a.cc", "b.cc", "c.cc"]
    assert hotjit.load(files, extra_cflags="-DOTHER").info.reused == []


def test_a_header_rebuilds_the_files_that_read_it(project, tmp_path):
    (tmp_path / "far").mkdir()
    (tmp_path / "far/value.h").write_text("#define VALUE 1")
    files = project(a_cc='#include "value.h"\nint a() { return VALUE; }', b_cc="void b() {}")
    load = lambda: hotjit.load(files, extra_include_paths=tmp_path / "far")  # noqa: E731
    assert load().a() == 1
    (tmp_path / "far/value.h").write_text("#define VALUE 2")
    assert ((module := load()).a(), reused(module.info)) == (2, ["b.cc"])
    (tmp_path / "value.h").write_text("#define VALUE 3")
    assert ((module := load()).a(), reused(module.info)) == (3, ["b.cc"])


def test_a_failure_keeps_the_files_that_built(project):
    files = project(a_cc="int a() { return 1; } // the longer goes first", b_cc="int b() { oops; }")
    with pytest.raises(hotjit.CompileError, match=r"b\.cc:1:11: error"):
        hotjit.load(files)
    assert reused(hotjit.load(project(b_cc="int b() { return 2; }")).info) == ["a.cc"]


def test_a_cached_file_keeps_its_warnings_and_the_place_of_an_undefined_symbol(project):
    files = project(a_cc='#warning "mind"\nint b();\nint a() { return b(); }', b_cc="int b() {}")
    hotjit.load(files)
    assert "mind" in hotjit.load(project(b_cc="int b() { return 2; }")).info.log
    with pytest.raises(hotjit.CompileError, match=r"a\.cc:3:18: error: undefined symbol 'b\(\)'"):
        hotjit.load(project(b_cc="int other() { return 2; }"))


@pytest.mark.parametrize("functions", [None, ["f"]])
@pytest.mark.parametrize(("declaring", "defining"), [("a_cc", "b_cc"), ("b_cc", "a_cc")])
def test_defaults_come_from_another_files_declaration(project, declaring, defining, functions):
    files = project(**{declaring: "int f(int x = 7);", defining: "int f(int x) { return x; }"})
    assert hotjit.load(files, functions=functions).f() == 7
    assert hotjit.load(project(**{declaring: "int f(int x = 8);"}), functions=functions).f() == 8


@pytest.mark.parametrize(
    "other", ["", "template <class T> int size(T);", "static int size(int n) { return n; }"]
)
@pytest.mark.parametrize("first", ["", "void unrelated() {}"])
def test_only_the_first_file_with_a_template_instantiates_it(project, first, other):
    template = "using Own = int; template <class T> int size(T) { return sizeof(T); }"
    files = project(**({"a_cc": first} if first else {}), b_cc=template, c_cc=other)
    assert hotjit.load(files, functions=["size<Own>"])["size<Own>"](0) == 4


def test_a_damaged_part_is_built_again(project, empty_cache):
    hotjit.load(project(a_cc="int a() { return 1; }", b_cc="int b() { return 2; }"))
    parts = list(empty_cache.rglob("*.part"))
    for part in parts:
        part.write_bytes(part.read_bytes().replace(b"ELF", b"ELG"))
    module = hotjit.load(project(b_cc="int b() { return 3; }"))
    assert (len(parts), module.info.reused, module.a(), module.b()) == (2, [], 1, 3)


def test_verbose_says_what_was_reused(project, capfd):
    files = project(a_cc="void a() {}", b_cc="void b() {}")
    hotjit.load(files)
    hotjit.load(project(b_cc="void c() {}"), name="pair", verbose=True)
    assert f"hotjit: pair: reused {files[0]}\n" in capfd.readouterr().err


def test_a_terminal_shows_files_done_and_left(project, tmp_path):
    os.mkfifo(tmp_path / "slow.bin")
    slow = f'asm(".incbin \\"{tmp_path}/slow.bin\\"");'
    files = project(a_cc="void a() {} //" + " long" * 50, b_cc="void b() {}", c_cc=slow)
    terminal, stderr = pty.openpty()
    script = "import hotjit, sys; hotjit.load(sys.argv[1:])"
    with subprocess.Popen([sys.executable, "-c", script, *files], stderr=stderr) as process:
        os.close(stderr)
        shown = b""
        while b"2 done and 1 left" not in shown:
            shown += os.read(terminal, 4096)
        process.kill()
    os.close(terminal)
    assert b"compiling files, 2 done and 1 left" in shown


def build(source, **options):
    return hotjit.build_inline(cuda_sources=source, **{"arch": "sm_90"} | options)


@pytest.mark.parametrize("arch", ["sm_90", "gfx90a"])
@pytest.mark.parametrize(
    "edit",
    [
        ("<<<1, 32>>>", "<<<2, 64>>>"),
        ("__global__", "// a comment\n\n/* and another */ __global__"),
        ("__global__", "int helper() {\n  return 1;\n}\n__global__"),
        ("{ x[", "{\n    x["),
    ],
)
def test_an_edit_to_host_code_or_a_comment_reuses_the_device_code(edit, arch):
    before = build(KERNEL, arch=arch)
    after = build(KERNEL.replace(*edit), arch=arch)
    assert after.reused == [f"cuda_sources: {arch}"]
    assert after.device_code(arch) == before.device_code(arch)


def test_each_target_is_cached_by_itself():
    source = KERNEL.replace("*= 3", "*= 5")
    build(source, arch="sm_80")
    assert build(source, arch=["sm_80", "sm_90"]).reused == ["cuda_sources: sm_80"]


def test_the_order_of_launches_does_not_matter():
    source = "template <int N> __global__ void k(int* x) { *x = N; }\nvoid run(int* x) { %s; %s; }"
    launches = ["k<1><<<1, 1>>>(x)", "k<2><<<1, 1>>>(x)"]
    before, after = (build(source % tuple(order)) for order in (launches, launches[::-1]))
    assert after.reused == ["cuda_sources: sm_90"]
    assert {k.name: k.symbol for k in after.kernels} == {k.name: k.symbol for k in before.kernels}


@pytest.mark.parametrize(
    ("start", "body", "flags"),
    [
        ("", "*x = __LINE__;", ""),
        ("", "assert(*x > 0);", ""),
        ("#define HERE __LINE__\n#define THERE HERE", "*x = THERE;", ""),
        ("#define APPLY(f, v) f(v)", "APPLY(assert, *x);", ""),
        ("__device__ int here(int line = __builtin_LINE()) { return line; }", "*x = here();", ""),
        ("#include <cub/util_debug.cuh>", '_CubLog("%d", *x); CubDebug(cudaError_t(*x));', ""),
        ("", "*x = 1;", "-lineinfo"),
    ],
)
def test_device_code_that_holds_its_line_is_not_reused_after_it_moves(start, body, flags):
    head, kernel = f"#include <cassert>\n{start}\n", f"__global__ void k(int* x) {{ {body} }}"
    build(head + kernel, extra_cuda_cflags=flags)
    assert build(head + "\n" + kernel, extra_cuda_cflags=flags).reused == []
    assert build(head + kernel + "\nvoid below() {}", extra_cuda_cflags=flags).reused


def test_a_space_that_a_macro_turns_into_text_counts():
    source = '#define TEXT(x) #x\n__global__ void k() { printf("%%s", TEXT(%s)); }'
    build(source % "a+b")
    assert b"a + b" in build(source % "a + b").device_code("sm_90")


def test_a_reused_warning_has_the_right_line():
    source = "__global__ void k(int* x) { *x = 1 / 0; }"
    assert "(1): warning" in build(source).log
    assert "(2): warning" in build("\n" + source).log
    assert "(1): warning" in (below := build(source + "\nvoid below() {}")).log
    assert below.reused


def test_threads_do_not_change_a_heavy_files_machine_code(tmp_path, monkeypatch):
    source = "".join(
        f"__global__ void k{n}(float* x) {{ x[{n}] = sinf(x[0]) * powf(x[1], {n}.5f); }}\n"
        for n in range(8)
    )
    codes = []
    for jobs in "14":
        monkeypatch.setenv("HOTJIT_JOBS", jobs)
        monkeypatch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / jobs))
        info = build(source)
        codes.append(
            [cubin.machine_code(info.device_code("sm_90"), k.symbol) for k in info.kernels]
        )
    assert codes[0] == codes[1]
    assert len(set(codes[0])) == 8


def test_targets_that_do_not_fit_in_memory_together_are_built_one_by_one(empty_cache):
    script = """
        import hotjit, sys
        source = "".join(
            f"__global__ void k{n}(float* x) {{ x[{n}] = powf(x[0], x[1]) + tanf(x[2]); }}"
            for n in range(60)
        )
        print(len(hotjit.build_inline(cuda_sources=source, arch=sys.argv[1:]).kernels))"""
    targets = ["sm_75", "sm_80", "sm_86", "sm_87", "sm_89", "sm_90"]
    assert run_python(script, *targets, HOTJIT_JOBS=6, HOTJIT_MAX_BUILD_MEMORY="290M") == "60"
