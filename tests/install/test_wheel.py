import re
from pathlib import Path

import pytest
from support import toolkit
from support.docs import ROOT

OUR_BINARIES = ["lib/libhotjit.so", "_core.*.so", "libexec/hotjit/hotjit-compiler"]

PROGRAM = """
import json, hotjit

threads = hotjit.load_inline(
    '''#include <omp.h>
    int count() {
      int n = 0;
      #pragma omp parallel num_threads(3) reduction(+ : n)
      n += omp_get_thread_num() + 1;
      return n;
    }''', extra_cflags="-fopenmp").count()
plain = hotjit.load_inline(arch="sm_90", cuda_sources='''
    __global__ void k(float* x) { *x = expf(*x); }
    int version() { return CUDART_VERSION; }''')
closure = hotjit.load_inline(arch="sm_90", cuda_sources='''
    template <class F> __global__ void k(F f) { f(); }
    void run(float* x) { k<<<1, 1>>>([x] __device__ { *x = expf(*x); }); }''')
print(json.dumps({
    "threads": threads,
    "cuda": plain.version() // 1000,
    "compilers": [module.info.device_compiler for module in (plain, closure)],
    "registers": [module.info.kernels[0].registers for module in (plain, closure)],
    "mapped": [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")],
}))
"""


def binary(packages, pattern):
    (path,) = (packages / "hotjit").glob(pattern)
    return path


def exports(path):
    listing = toolkit.run("nm", "--dynamic", "--defined-only", "--demangle", path)
    return [line.split(None, 2)[2] for line in listing.splitlines()]


def test_it_is_a_manylinux_wheel_under_55_mb(wheel):
    assert "-manylinux_" in wheel.name
    assert wheel.stat().st_size < 55_000_000


def test_it_holds_the_headers_the_types_and_the_cmake_package(names):
    ours = {f"hotjit/{path.relative_to(ROOT)}" for path in ROOT.glob("include/**/*.h")}
    others = [
        "include/dlpack/dlpack.h",
        "lib/hotjit/include/immintrin.h",
        "lib/cmake/hotjit/hotjit-config.cmake",
        "py.typed",
        "_core.pyi",
    ]
    assert ours
    assert ours | {f"hotjit/{name}" for name in others} <= set(names)


@pytest.mark.parametrize(
    ("component", "words"),
    [
        *((name, "LLVM Exceptions") for name in ("llvm", "clang", "lld", "openmp")),
        ("dlpack", "Apache License"),
        ("json", "Niels Lohmann"),
        ("libstdcxx", "RUNTIME LIBRARY EXCEPTION"),
        ("nanobind", "Wenzel Jakob"),
        ("numpy", "NumPy Developers"),
        ("robin_map", "MIT License"),
        ("xla", "Apache License"),
        ("sqlite", "public domain"),
        ("xxhash", "Yann Collet"),
        ("zlib", "Mark Adler"),
        ("zstd", "Redistributions in binary form"),
    ],
)
def test_it_holds_the_licence_of_what_is_built_in(packages, component, words):
    files = (packages / "hotjit/share/licenses/hotjit" / component).iterdir()
    assert words.lower() in " ".join(file.read_text() for file in files).lower()


def test_its_libraries_export_only_public_names(packages):
    assert exports(binary(packages, "_core.*.so")) == ["PyInit__core"]
    headers = "".join(path.read_text() for path in ROOT.glob("include/hotjit/*.h"))
    symbols = exports(binary(packages, "lib/libhotjit.so"))
    assert "TVMFFIEnvGetCurrentStream" in symbols
    for symbol in symbols:
        name = re.match(r"([a-z ]+ for )?(hotjit::(detail::)?|(?=Hotjit|TVMFFIEnv))(\w+)", symbol)
        assert name, symbol
        assert re.search(rf"HOTJIT_API[^;{{(]*\b{name[4]}\b", headers), symbol


@pytest.mark.parametrize("pattern", OUR_BINARIES)
def test_a_binary_needs_nothing_of_the_machine_that_built_it(packages, pattern):
    dynamic = toolkit.run("readelf", "--dynamic", binary(packages, pattern))
    everywhere = r"lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|hotjit)\.so|ld-linux"
    needed = re.findall(r"Shared library: \[(.*)\]", dynamic)
    assert needed
    for name in needed:
        assert re.match(everywhere, name) or (packages / "hotjit.libs" / name).exists()
    for paths in re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic):
        assert all(path.startswith("$ORIGIN") for path in paths.split(":"))


@pytest.mark.parametrize("pattern", OUR_BINARIES)
def test_a_binary_loads_under_the_libstdcxx_11_of_anaconda(packages, pattern):
    versions = toolkit.run("readelf", "--version-info", binary(packages, pattern))
    assert "GLIBC_2" in versions
    assert max(map(int, re.findall(r"GLIBCXX_3\.4\.(\d+)", versions)), default=0) <= 29
    assert max(map(int, re.findall(r"CXXABI_1\.3\.(\d+)", versions)), default=0) <= 13


@pytest.mark.parametrize("cuda_major", [13, 12], indirect=True)
def test_it_compiles_cpp_and_cuda_with_nothing_on_path(run_bare, no_headers, packages, cuda_major):
    # To save time, one release is tried with the system's headers, and one with the extra's.
    hide, headers = (no_headers, ("$SYSROOT/",)) if cuda_major == 13 else ([], ("/usr/", "/lib"))
    result = run_bare("python", "-c", PROGRAM, hide=hide)
    assert (result["threads"], result["cuda"]) == (6, cuda_major)
    assert result["compilers"] == ["nvrtc", "clang"]
    assert min(result["registers"]) > 0
    for library in ("libhotjit", "libomp", "libcudart"):
        (path,) = {path for path in result["mapped"] if f"/{library}." in path}
        assert Path(path).is_relative_to(packages)
    for entry in run_bare("hotjit", "cache", "ls", "--json"):
        (shown,) = run_bare("hotjit", "cache", "show", "--json", entry["key"])
        assert shown["user_files"] == []
        for path in shown["toolchain_files"]:
            assert path.startswith(("$HOTJIT/", "$GPU/", *headers)), path
            assert not path.startswith(("/usr/local/", "/usr/lib/llvm")), path


def test_the_doctor_finds_the_extras(run_bare, no_headers, packages):
    listed = run_bare("hotjit", "doctor", "--json", hide=no_headers, HOTJIT_ROCM_HOME="/none")
    findings = {finding["name"]: finding for finding in listed}
    for name, file in (("C headers", "stdio.h"), ("C++ headers", "vector")):
        assert Path(findings[name]["path"], file).is_file()
        assert Path(findings[name]["path"]).is_relative_to(packages / "hotjit_sysroot")
    assert findings["NVIDIA's wheels"]["status"] == "ok"
    for name in ("NVRTC", "CUDA headers", "nvJitLink", "libdevice"):
        assert Path(findings[name]["path"]).is_relative_to(packages / "nvidia/cu13")
    assert findings["CUDA fallback"]["status"] == "ok"
    assert findings["torch"]["status"] == "absent"
    assert findings["torch"]["fix"].startswith("uv pip install --python ")


def test_it_lacks_the_drop_ins_without_their_packages(run_bare):
    code = """import hotjit, json
print(json.dumps([hasattr(hotjit, "torch"), "CompileError" in dir(hotjit)]))"""
    assert run_bare("python", "-c", code) == [False, True]
