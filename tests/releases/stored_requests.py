"""The requests whose entries are in the bundles of this folder.

To add a release's bundle, install it and run `python stored_requests.py COMMIT.bundle.xz`.
"""

import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import hotjit


def source(value):
    return f"int f() {{ return {value}; }}"


def gpu_source(value):
    return (
        "__global__ void k(float* x) { float unset; *x = unset; }\n"
        f"void run(float* x) {{ k<<<1, 1>>>(x); }}\n{source(value)}"
    )


def cpp(value, **options):
    return lambda: hotjit.load_inline(source(value), **options).f() == value


def gpu(value, flags, **options):
    arguments = {"cuda_sources": gpu_source(value), "extra_cuda_cflags": flags, **options}
    return lambda: hotjit.load_inline(**arguments).f() == value


def drop_in(package, **request):
    """Only looked up, and without the package's own files, so that any version of it serves."""

    def find():
        from hotjit._drop_in import Dialect

        loader = getattr(hotjit, package)
        dialect = Dialect(package, "any version", [], [], [], has_implicit_headers=False)
        with mock.patch.object(loader, "_dialect", return_value=dialect):
            (result,) = loader.build_many([{"name": "m", **request}])
        if isinstance(result, Exception):
            raise result
        return Path(result.path).exists()

    return find


def torch(value, **request):
    macros = """#define PYBIND11_MODULE(...) void define(Module m)
        struct Module { void def(...) {} };"""
    request |= {"no_implicit_headers": True, "with_pytorch_error_handling": False}
    flags = [*request.pop("extra_cuda_cflags", []), "-std=c++20"]
    return drop_in(
        "torch",
        cpp_sources=[macros, "int f();"],
        cuda_sources=gpu_source(value),
        extra_cuda_cflags=flags,
        **request,
    )


def tvm_ffi(value, flags):
    return drop_in("tvm_ffi", cuda_sources=gpu_source(value), extra_cuda_cflags=flags)


# By name: a function that says whether the result is right, and the variables that it runs under.
REQUESTS = {
    "c++": (cpp(1), {}),
    "link flags": (cpp(2, extra_cflags="-O3 -fopenmp", extra_ldflags="-lm"), {}),
    "backslash": (cpp(3, extra_cflags="'-DA=a\\' -DB"), {}),
    "g++ flags": (cpp(4, extra_cflags="-fabi-version=2 -fsingle-precision-constant"), {}),
    "include variables": (cpp(5), {"C_INCLUDE_PATH": "/c", "CPATH": "/any:"}),
    "cuda": (gpu(6, "", arch="sm_90"), {}),
    "arch": (gpu(7, "-arch=sm_80"), {}),
    "specific arch": (gpu(8, "-arch sm_90a"), {}),
    "gencode": (gpu(9, "-gencode arch=compute_100f,code=sm_100"), {}),
    "arch and code": (gpu(10, "-arch=compute_80 -code=sm_86"), {}),
    "mismatched gencode": (gpu(11, "-gencode arch=compute_90,code=sm_80"), {}),
    "werror": (gpu(12, "-Werror all-warnings -Wno-deprecated-declarations", arch="sm_90"), {}),
    "refused werror": (gpu(13, "--Werror=missing-launch-bounds", arch="sm_90"), {}),
    "tool flags": (
        gpu(14, "-Xcudafe --diag_suppress=549 -Xfatbin -64", arch="sm_90"),
        {"NVCC_APPEND_FLAGS": "-DV=1", "NVCC_PREPEND_FLAGS": "-lineinfo"},
    ),
    "switch": (gpu(15, "", arch="sm_90"), {"HOTJIT_FOLLOW_STREAM": "false"}),
    "hip": (
        gpu(16, "-fgpu-default-stream=per-thread -ftrapv", arch="gfx90a"),
        {"HIPCC_COMPILE_FLAGS_APPEND": "-DV=1"},
    ),
    "torch": (
        torch(17, functions={"f": r"says \"hello\"\non two lines"}),
        {"TORCH_CUDA_ARCH_LIST": "9.0"},
    ),
    "torch's default": (torch(18), {"HOTJIT_ARCH": "sm_90"}),
    "torch and arch": (
        torch(19, extra_cuda_cflags=["-arch=sm_80"]),
        {"TORCH_CUDA_ARCH_LIST": "9.0"},
    ),
    "torch and march": (
        torch(20, extra_cuda_cflags=["-Xcompiler", "-march=x86-64"]),
        {"TORCH_CUDA_ARCH_LIST": "Ampere"},
    ),
    "tvm_ffi": (tvm_ffi(21, []), {"TVM_FFI_CUDA_ARCH_LIST": "9.0"}),
    "tvm_ffi and gencode": (
        tvm_ffi(22, ["-gencode=arch=compute_80,code=sm_80"]),
        {"TVM_FFI_CUDA_ARCH_LIST": "9.0"},
    ),
    "tvm_ffi unfollowed": (
        tvm_ffi(23, []),
        {"TVM_FFI_CUDA_ARCH_LIST": "9.0", "HOTJIT_FOLLOW_STREAM": "0"},
    ),
}


def serve(name):
    request, variables = REQUESTS[name]
    unset = dict.fromkeys(["CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH"], "")
    with mock.patch.dict(os.environ, unset | variables):
        return request()


def write_bundle(path):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOTJIT_CACHE_DIR"] = f"{folder}/cache"
        bundle = Path(folder, "bundle")
        for name in REQUESTS:
            assert serve(name), name
        subprocess.run([sys.executable, "-m", "hotjit", "cache", "export", bundle], check=True)
        path.write_bytes(lzma.compress(bundle.read_bytes()))


if __name__ == "__main__":
    write_bundle(Path(sys.argv[1]).resolve())
