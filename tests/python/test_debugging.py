"""What debuggers and profilers read: the symbols and line tables of both halves."""

import re
import sys

import hotjit
import pytest
from support import cubin, toolkit

PROGRAM = r'''
import hotjit, sys
sources = ["// the first element\n", """
[[gnu::noinline]] static int inner(int x) {
  volatile int y = x;
  return y;
}
int outer(int x) {
  return inner(x) + 1;
}"""]
open("file.cc", "w").write(sources[1])
load = hotjit.load if sys.argv[1] == "file" else hotjit.load_inline
load("file.cc" if sys.argv[1] == "file" else sources, extra_cflags=sys.argv[2]).outer(4)
'''

KERNEL = """#include "twice.cuh"
int host_only() {
  return 1;
}
__global__ void kernel(float* x) {
  x[0] = twice(x[1]);
  __syncthreads();
  x[2] = x[3] + 1;
}
void launch(float* x) {
  kernel<<<1, 1>>>(x);
}"""

HEADER = """inline int also_host_only() {
  return 2;
}
__device__ __attribute__((noinline)) float twice(float x) { return 2 * x; }"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stop_in_inner(kind, flag):
    commands = ["set breakpoint pending on", "break inner", "run", "backtrace 2"]
    options = [word for command in commands for word in ("-ex", command)]
    program = [sys.executable, "-c", PROGRAM, kind, flag]
    return toolkit.run("gdb", "-batch", "-nx", *options, "--args", *program)


def lines_of(path, file):
    table = toolkit.run("readelf", "--wide", "--debug-dump=decodedline", path)
    return {int(n) for n in re.findall(rf"^(?:\S*/)?{re.escape(file)} +(\d+) ", table, re.M)} - {0}


def test_gdb_sees_function_names_without_any_flag():
    output = stop_in_inner("strings", "-O2")
    assert re.findall(r"^#\d .* in (\w+)\(int\)", output, re.MULTILINE) == ["inner", "outer"]


@pytest.mark.parametrize(("kind", "file"), [("strings", "cpp_sources[1]"), ("file", "file.cc")])
def test_gdb_sees_arguments_and_lines_with_g(kind, file):
    output = stop_in_inner(kind, "-g")
    frames = re.findall(r"^#\d .*?(\w+) \(x=4\) at (?:.*/)?(.*):(\d+)$", output, re.MULTILINE)
    assert frames == [("inner", file, "3"), ("outer", file, "7")]
    assert "3\t  volatile int y = x;" in output


def test_a_profiler_finds_a_small_function_by_its_address():
    module = hotjit.load_inline("""
        #include <dlfcn.h>
        long busy() { long at; asm volatile("lea (%%rip), %0" : "=r"(at)); return at; }
        long base() { Dl_info found; dladdr((void*)busy, &found); return (long)found.dli_fbase; }
    """)
    address = hex(module.busy() - module.base())
    answer = toolkit.run("addr2line", "--functions", "--demangle", "-e", module.info.path, address)
    assert answer.startswith("busy()\n")


@pytest.mark.parametrize(
    ("compiler", "arch", "flags"),
    [
        ("nvrtc", "sm_90", "-g -lineinfo"),
        ("nvrtc", "sm_90", "-g -G"),
        ("clang", "sm_90", "-g -lineinfo"),
        ("hiprtc", "gfx90a", "-g"),
        ("clang", "gfx90a", "-g"),
    ],
)
def test_both_halves_have_the_users_own_lines(compiler, arch, flags, tmp_path):
    (tmp_path / "twice.cuh").write_text(HEADER)
    info = hotjit.build_inline(
        cuda_sources=["// the first element\n\n", KERNEL],
        extra_cuda_cflags=flags,
        extra_include_paths=tmp_path,
        device_compiler=compiler,
        arch=arch,
    )
    (tmp_path / "device.elf").write_bytes(info.device_code(arch))
    assert "kernel(float*)" in toolkit.run("readelf", "-W", "--symbols", "--demangle", "device.elf")
    assert {6, 8} <= lines_of("device.elf", "cuda_sources[1]") <= {5, 6, 7, 8, 9}
    assert lines_of("device.elf", "twice.cuh") == {4}
    assert {3, 11} <= lines_of(info.path, "cuda_sources[1]")


def test_device_code_has_no_line_table_unless_it_is_asked_for():
    info = hotjit.build_inline(cuda_sources="__global__ void k(int* x) { *x = 1; }", arch="sm_90")
    assert ".debug_line" not in cubin.sections(info.device_code("sm_90"))
