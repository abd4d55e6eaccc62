"""NVRTC and Clang's device back end get precompiled headers too, with the same machine code."""

import os
import re
import shutil
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.libraries import BULK, make_library, preludes
from support.machines import cache_with_preludes
from support.processes import run_python

HALVES = "#include <cuda_fp16.h>\n__global__ void k(__half* x) { *x = __int2half_rn(VALUE); }\n"
# Prints a source's machine code and its log. With a limit on addresses, NVRTC gets no fixed ones.
BUILD = """
    import resource, sys, hotjit
    if sys.argv[2:]:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 40, 1 << 40))
    info = hotjit.build_inline(cuda_sources=sys.argv[1], arch="sm_90")
    print(info.device_code("sm_90").hex(), repr(info.log))"""


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """It has the prelude of every CUDA source, and none of NVRTC's."""
    hotjit.build_inline(cuda_sources="int a;", arch="sm_90")
    cache = cache_with_preludes(tmp_path / "cache")
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(cache))
    for entry in preludes("NVRTC"):
        (path,) = cache.glob(f"v1/entries/*/{entry['key']}")
        shutil.rmtree(path)
    return cache


def build(source, **options):
    return hotjit.build_inline(cuda_sources=source, **{"arch": "sm_90"} | options)


def ptx(source, **options):
    info = build(source, arch="compute_90", **options)
    return info.device_compiler, info.device_code("compute_90").decode()


def test_another_process_uses_nvrtcs_prelude_and_gets_the_same_code(own_cache):
    source = HALVES.replace("VALUE", "1")
    without = run_python(BUILD, source + "// a", "limited")
    assert not preludes("NVRTC")
    for comment in ("// b", "// c"):
        for device_code in Path(os.environ["HOTJIT_CACHE_DIR"]).rglob("*.part"):
            device_code.unlink()
        assert run_python(BUILD, source + comment) == without
    assert without.endswith(" ''"), "NVRTC would have warned of a prelude that it cannot use"
    assert [entry["hits"] for entry in preludes("NVRTC")] == [1]


def test_a_sweep_shares_one_for_each_target(own_cache):
    for value in range(3):
        build(HALVES, extra_cuda_cflags=f"-DVALUE={value}", arch=["sm_80", "sm_90"])
        build(f"#define VALUE {value}\n" + HALVES)
    assert len(preludes("NVRTC")) == 2


@pytest.mark.parametrize(
    ("start", "flags"),
    [
        ("", "-D__CUDA_NO_HALF_OPERATORS__"),
        ("#define __CUDA_NO_HALF_OPERATORS__", ""),
        ("#ifdef __CUDA_ARCH__\n#define __CUDA_NO_HALF_OPERATORS__\n#endif", ""),
        ("#ifndef UNHEARD_OF\n#define __CUDA_NO_HALF_OPERATORS__ 1\n#endif", ""),
    ],
)
def test_a_macro_before_the_include_reaches_the_device_half(start, flags):
    source = """
        #include <cuda_fp16.h>
        #ifdef __CUDA_ARCH__
        __device__ int operator+(const __half&, const __half&) { return 12345; }
        __global__ void k(__half* x, int* y) { *y = x[0] + x[1]; }
        #else
        __global__ void k(__half* x, int* y) {}
        #endif"""
    compiler, code = ptx(start + source, extra_cuda_cflags=flags)
    assert compiler == "nvrtc"
    assert "12345" in code


def test_an_error_keeps_its_line():
    with pytest.raises(hotjit.CompileError, match=r'cuda_sources\[0\]:2:\d+: .*"VALUE"'):
        build(HALVES)


def test_an_edit_of_the_toolkit_reaches_nvrtc(tmp_path, monkeypatch):
    headers = next(toolkit.home().rglob("cuda_runtime.h")).parent
    (tmp_path / "include").mkdir()
    for path in headers.iterdir():
        (tmp_path / "include" / path.name).symlink_to(path)
    (tmp_path / "lib").symlink_to(next(toolkit.home().rglob("libnvrtc.so.1?")).parent)
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(tmp_path))
    source = "#include <cuda_fp_own.h>\n__global__ void k(int* x) { *x = VALUE; }"
    (tmp_path / "include/cuda_fp_own.h").write_text(
        '#ifdef __CUDA_ARCH__\n#include "cuda_fp_value.h"\n#endif\n'
    )
    for value in ("12345", "54321"):
        (tmp_path / "include/cuda_fp_value.h").write_text(f"#define VALUE {value}\n")
        assert value in ptx(source)[1]
    assert len(preludes("cuda_fp_own.h (NVRTC")) == 2


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_a_library_with_host_and_device_code_is_precompiled_for_both(tmp_path, compiler):
    name = f"mixed_{compiler}"
    header = f"""
        #include <string>
        {BULK}
        #define BOTH(name) __device__ int name() {{ return SCALE; }} std::string name##_text();
        namespace lib {{
        BOTH(scale)
        struct Pair {{ int a, b; std::string Describe() const {{ return "pair"; }} }};
        template <class T> __global__ void fill(T* x, Pair pair) {{ *x = scale() * FACTOR(pair); }}
        template <class T> void launch(T* x) {{ fill<<<1, 1>>>(x, Pair{{1, 2}}); }}
        }}"""
    make_library(tmp_path, **{name: header})
    source = f"""
        #define FACTOR(pair) 1
        #include <lib/{name}.h>
        __global__ void own(int* x) {{ *x = lib::scale() + EDIT; }}
        void run(int* x) {{ lib::launch(x); }}"""
    options = {"extra_include_paths": tmp_path, "device_compiler": compiler}
    for scale, edit in ((70000, 1), (70000, 2), (80000, 3)):
        code = ptx(source, extra_cuda_cflags=f"-DSCALE={scale} -DEDIT={edit}", **options)[1]
        assert str(scale) in code
        assert str(scale + edit) in code
    assert len(preludes(name)) == 4, "one for each half and each scale"


@pytest.mark.parametrize(
    ("header", "source"),
    [
        (
            "inline __device__ int pick(double) { return 1; }\n"
            "inline __device__ int value() { return pick(0); }",
            "__device__ int pick(int) { return 12345; }\n#include <lib/a.h>",
        ),
        (
            "__device__ int NAME() { return 12345; }",
            '#define NAME other\n#include "own.h"\n'
            '#undef NAME\n#define NAME value\n#include "own.h"',
        ),
        (
            "#ifndef VALUE\n#define VALUE 1\n#endif",
            "#ifndef __CUDA_ARCH__\n#include <lib/a.h>\n#endif\n"
            "#ifndef VALUE\n#define VALUE 12345\n#endif\n__device__ int value() { return VALUE; }",
        ),
        (
            "#define ON(x) USE_##x\n#if ON(FAST)\nconstexpr int kValue = 12345;\n"
            "#else\nconstexpr int kValue = 1;\n#endif",
            "#define USE_FAST 1\n#include <lib/a.h>\n__device__ int value() { return kValue; }",
        ),
    ],
)
def test_a_library_means_in_device_code_what_it_does_at_its_place(tmp_path, header, source):
    make_library(tmp_path, a=header)
    (tmp_path / "own.h").write_text("#include <lib/a.h>\n")
    kernel = "\n__global__ void k(int* x) { *x = value(); }"
    compiler, code = ptx(source + kernel, extra_include_paths=tmp_path)
    assert compiler == "nvrtc"
    assert "12345" in code


def test_nvrtc_does_not_read_a_precompiled_library_again(tmp_path):
    header = """#include <type_traits>
        #ifdef __CUDA_ARCH__
        #warning being read
        #endif
        template <class T>
        __device__ T root(T x) { return std::is_same_v<T, int> ? x : sqrtf(x); }"""
    make_library(tmp_path, a=header)
    kernel = "\n__global__ void k(float* x) { *x = root(*x); }"
    logs = [
        build(start + "#include <lib/a.h>" + kernel, extra_include_paths=tmp_path).log
        for start in ("", "#pragma pack()\n")
    ]
    assert ["being read" in log for log in logs] == [False, True]


@pytest.mark.parametrize("flags", ["-lineinfo", "-G"])
def test_debug_information_names_the_users_lines(flags):
    code = ptx("\n\n" + HALVES.replace("VALUE", "1"), extra_cuda_cflags=flags)[1]
    number = re.search(r'\.file\s+(\d+) "[^"]*cuda_sources\[0\]"', code)[1]
    assert re.search(rf"\.loc\s+{number} 4 ", code)
