"""Which toolkit and device compiler are chosen. Empty files stand in for most of them."""

import json
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.processes import run_python

PLACES = ["HOTJIT_CUDA_HOME", "HOTJIT_ROCM_HOME", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"]
KERNEL = "__global__ void k(float* x) { *x = 1; }"


def lay_out(root, names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def cuda(root, version):
    major = version.split(".")[0]
    libraries = [f"nvrtc.so.{major}", f"cudart.so.{major}", f"nvrtc-builtins.so.{version}"]
    headers = ["cuda_runtime.h", "crt/host_config.h", "nv/target"]
    return lay_out(root, [f"lib/lib{n}" for n in libraries] + [f"include/{n}" for n in headers])


def rocm(root, major=7, comgr=3, bitcode="amdgcn/bitcode"):
    libraries = [f"lib/lib{n}.so.{major}" for n in ("amdhip64", "hiprtc", "hiprtc-builtins")]
    rest = [f"lib/libamd_comgr.so.{comgr}", "include/hip/hip_runtime.h", f"{bitcode}/ocml.bc"]
    return lay_out(root, libraries + rest)


def chosen(backend, packages="/none", **variables):
    code = """
        import hotjit, json, sys
        found = hotjit._core.describe_toolkit(sys.argv[1], sys.argv[2:])
        print(json.dumps([found.root, found.math]))"""
    output = run_python(code, backend, packages, **dict.fromkeys(PLACES) | variables)
    return [Path(path) for path in json.loads(output)]


@pytest.mark.parametrize(
    ("variable", "first", "second", "winner"),
    [
        ("CUDA_HOME", "13.0", "13.1", "second"),
        ("CUDA_HOME", "12.8", "13.5", "second"),
        ("CUDA_HOME", "13.1", "13.5", "first"),
        ("CONDA_PREFIX", "13.0", "13.2", "second"),
        ("CONDA_PREFIX", "12.8", "13.2", "first"),
        ("HOTJIT_CUDA_HOME", "13.0", "13.2", "first"),
    ],
)
def test_cuda_13_1_or_later_is_preferred(tmp_path, variable, first, second, winner):
    (tmp_path / "libcuda.so.1").write_text("no driver")
    homes = {
        variable: cuda(tmp_path / "first", first),
        "CUDA_PATH": cuda(tmp_path / "second", second),
    }
    assert chosen("cuda", LD_LIBRARY_PATH=tmp_path, **homes)[0] == tmp_path / winner


def test_all_that_a_toolkit_lacks_is_named(tmp_path, monkeypatch):
    cuda(tmp_path, "13.0")
    for header in ("crt/host_config.h", "nv/target"):  # torch's wheels come without these
        (tmp_path / "include" / header).unlink()
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(tmp_path))
    with pytest.raises(hotjit.CompileError, match=r"lacks crt/host_config\.h, the CCCL headers"):
        hotjit.build_inline(cuda_sources=KERNEL, arch="sm_90")


def test_an_older_driver_keeps_the_older_toolkit(tmp_path, driver):
    homes = {"CUDA_HOME": cuda(tmp_path / "a", "13.5"), "CUDA_PATH": cuda(tmp_path / "b", "12.4")}
    assert chosen("cuda", **homes, **driver)[0] == tmp_path / "b"


@pytest.mark.parametrize(
    "bitcode",
    [
        "amdgcn/bitcode",
        "lib/llvm/amdgcn/bitcode",
        "lib/llvm/lib/clang/20/lib/amdgcn/bitcode",
        "lib64/rocm/llvm/lib/clang/19/amdgcn/bitcode",
        "lib/clang/17/amdgcn/bitcode",
        "lib/llvm-17/lib/clang/17/amdgcn/bitcode",
    ],
)
def test_rocms_device_libraries_are_found_in_each_layout(tmp_path, bitcode):
    wheel = rocm(tmp_path / "_rocm_sdk_core", bitcode=bitcode)
    assert chosen("hip", tmp_path) == [wheel, wheel / bitcode]


def test_the_newest_core_folder_of_rocm_is_taken(tmp_path):
    rocm(tmp_path / "core-7.14")
    newest = rocm(tmp_path / "core-10.0", major=8, comgr=4)
    assert chosen("hip", ROCM_HOME=tmp_path)[0] == newest


def test_a_variable_chooses_the_device_compiler_unless_the_call_does(monkeypatch):
    def compiler(**options):
        return hotjit.build_inline(cuda_sources=KERNEL, arch="sm_90", **options).device_compiler

    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))
    assert compiler() == "nvrtc"
    monkeypatch.setenv("HOTJIT_DEVICE_COMPILER", "clang")
    assert (compiler(), compiler(device_compiler="nvrtc")) == ("clang", "nvrtc")
    monkeypatch.setenv("HOTJIT_DEVICE_COMPILER", "nvcc")
    with pytest.raises(ValueError, match="unknown HOTJIT_DEVICE_COMPILER 'nvcc'"):
        compiler()
