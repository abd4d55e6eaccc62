"""Targets in flags mean what they mean to nvcc, and the toolkit is one that the driver can run."""

import re
import shlex
import subprocess
from pathlib import Path

import hotjit
import pytest
from support import cubin, toolkit
from support.processes import run_python

SOURCE = """extern "C" __global__ void k(int* x) {
#ifdef __CUDA_ARCH__
  x[0] = __CUDA_ARCH__;
#endif
#ifdef __CUDA_ARCH_FAMILY_SPECIFIC__
  x[1] = __CUDA_ARCH_FAMILY_SPECIFIC__;
#endif
}
std::vector<int> archs() { return {__CUDA_ARCH_LIST__}; }"""


@pytest.fixture(autouse=True)
def _nvccs_own_toolkit(monkeypatch):
    monkeypatch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))


def targets_of(info):
    with pytest.raises(ValueError, match="it has ") as raised:
        info.device_code("sm_10")
    return set(str(raised.value).partition("it has ")[2].split(", "))


@pytest.mark.parametrize(
    "flags",
    [
        "-arch=sm_80",
        "-arch sm_90a",
        "--gpu-architecture=sm_100f",
        "-arch=compute_80",
        "-arch=compute_80 -code=sm_86,sm_90",
        "-gencode arch=compute_100f,code=sm_100",
        "-gencode arch=compute_100f,code=sm_103",
        "-gencode arch=compute_90,code=sm_90a",
        "-gencode arch=compute_75,code=[sm_86,compute_75] -arch=sm_89",
        "-arch=all-major",
    ],
)
def test_a_module_holds_the_targets_and_arch_list_that_nvcc_makes(flags):
    command = ["nvcc", "--dryrun", "-c", "any.cu", *shlex.split(flags)]
    plan = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    images = re.findall(r"kind=(elf|ptx),sm=(\w+)", plan)
    module = hotjit.load_inline(cuda_sources=SOURCE, extra_cuda_cflags=flags)
    assert targets_of(module.info) == {
        f"{'sm' if kind == 'elf' else 'compute'}_{number}" for kind, number in images
    }
    assert ",".join(map(str, module.archs())) == re.search(r"ARCH_LIST__=([\d,]+)", plan)[1]
    assert module.info.log == ""


@pytest.mark.parametrize(("arch", "code"), [("80", "sm_86"), ("100f", "sm_100"), ("90", "sm_120")])
def test_machine_code_is_that_of_its_arch(tmp_path, arch, code):
    flags = ["-gencode", f"arch=compute_{arch},code={code}"]
    (tmp_path / "k.cu").write_text("#include <vector>\n" + SOURCE)
    toolkit.run("nvcc", *flags, "-cubin", tmp_path / "k.cu", "-o", tmp_path / "k.cubin")
    ours = hotjit.build_inline(cuda_sources=SOURCE, extra_cuda_cflags=flags).device_code(code)
    theirs = (tmp_path / "k.cubin").read_bytes()
    assert cubin.machine_code(ours, "k") == cubin.machine_code(theirs, "k")


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_the_source_sees_its_arch_and_not_its_code(compiler):
    source = "#ifdef __CUDA_ARCH__\nstatic_assert(__CUDA_ARCH__ == 800);\n#endif\n" + SOURCE
    flags = "-gencode arch=compute_80,code=[sm_89,compute_80]"
    info = hotjit.build_inline(
        cuda_sources=source, extra_cuda_cflags=flags, device_compiler=compiler
    )
    assert b".target sm_80" in info.device_code("compute_80")
    assert b"-arch sm_89" in info.device_code("sm_89")


@pytest.mark.parametrize("compiler", ["nvrtc", "clang"])
def test_implied_ptx_that_does_not_compile_is_left_out_with_a_warning(compiler):
    source = """#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)
        #error needs wgmma
        #endif\n"""
    options = {"cuda_sources": source + SOURCE, "device_compiler": compiler}
    info = hotjit.build_inline(extra_cuda_cflags="-arch=sm_90a", **options)
    assert targets_of(info) == {"sm_90a", "compute_90a"}
    assert re.search("no code for compute_90, .*needs wgmma", info.log)
    with pytest.raises(hotjit.CompileError, match="needs wgmma"):
        hotjit.build_inline(arch=["sm_90a", "compute_90"], **options)


@pytest.mark.parametrize(
    "pair", ["compute_90,code=sm_80", "compute_90a,code=sm_90", "compute_80,code=compute_86"]
)
def test_code_that_nvcc_cannot_make_from_its_arch_is_refused(pair):
    with pytest.raises(hotjit.CompileError, match=f"arch={pair}"):
        hotjit.build_inline(cuda_sources=SOURCE, extra_cuda_cflags=f"-gencode arch={pair}")


def test_a_toolkit_that_the_driver_can_run_is_preferred(tmp_path, driver):
    packages = tmp_path / "packages"
    for folder, major in (("cu13", 13), ("cuda_nvrtc", 12)):
        libraries = [f"lib/libnvrtc.so.{major}", f"lib/libcudart.so.{major}"]
        headers = ["include/cuda_runtime.h", "include/crt/host_config.h", "include/nv/target"]
        for name in [*libraries, f"lib/libnvrtc-builtins.so.{major}.1", *headers]:
            path = packages / "nvidia" / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
    code = "import sys, hotjit; print(hotjit._core.describe_toolkit('cuda', sys.argv[1:]).version)"
    assert run_python(code, packages, HOTJIT_CUDA_HOME=None, **driver) == "12.1"
    Path(driver["LD_LIBRARY_PATH"], "libcuda.so.1").write_text("no driver")
    assert run_python(code, packages, HOTJIT_CUDA_HOME=None, **driver) == "13.1"


def test_a_launch_under_a_driver_that_is_too_old_names_the_extra_that_fits(driver):
    code = """
        import hotjit
        source = "__global__ void k() {} void run() { k<<<1, 1>>>(); }"
        try:
            hotjit.load_inline(cuda_sources=source, arch="sm_90").run()
        except RuntimeError as error:
            print(error)"""
    message = run_python(code, **driver)
    assert message.startswith("run(): a launch of k failed: CUDA driver version is insufficient")
    assert re.search(r"driver is for CUDA 12\.4, .* 'hotjit\[cu12\]'", message)
