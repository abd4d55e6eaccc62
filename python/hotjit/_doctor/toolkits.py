"""The CUDA and ROCm toolkits that a build would use, and a trial of each device compiler."""

import functools
import os
import re
import shlex
import sysconfig
from collections.abc import Iterator
from pathlib import Path

import hotjit
from hotjit._core import ToolkitInfo, describe_toolkit
from hotjit._doctor import cuda_wheels, packages, trials
from hotjit._doctor.finding import Finding, pip_install
from hotjit._doctor.gpus import NvidiaDriver
from hotjit._loaded import package_directories

_SOURCE = """
__global__ void grow(float* x) { x[threadIdx.x] = expf(x[threadIdx.x]); }
void launch(float* x) { grow<<<1, 32>>>(x); }
"""
_OLDEST_GPU_OF_CUDA_13 = 75
_INSTALL_ROCM = "apt-get install libamdhip64-dev libhiprtc-builtins5 rocm-device-libs"


def find(backend: str) -> ToolkitInfo:
    return describe_toolkit(backend, package_directories())


def _macro(header: Path, name: str) -> int:
    text = header.read_text(errors="replace") if header.exists() else ""
    found = re.search(rf"#\s*define\s+{name}\s+(\d+)", text)
    return int(found[1]) if found else 0


def _try(name: str, compiler: str, targets: list[str], fix: str) -> Finding:
    build = functools.partial(
        hotjit.build_inline, cuda_sources=_SOURCE, arch=targets, device_compiler=compiler
    )
    try:
        build()
    except trials.ERRORS as error:
        return trials.failure(name, build, error, fix)
    return Finding(name, "ok", detail=f"built by {compiler} for {', '.join(targets)}")


def _not_found(name: str, backend: str, toolkit: ToolkitInfo, variable: str, fix: str) -> Finding:
    is_wanted = toolkit.targets or os.environ.get(variable)
    with trials.without(variable):
        if not find(backend).problem:
            fix = f"unset {variable}"
    return Finding(name, "problem" if is_wanted else "absent", detail=toolkit.problem, fix=fix)


def _after_unsetting(variable: str, command: str) -> str:
    return f"unset {variable}; {command}" if os.environ.get(variable) else command


def _needed_cuda_major(driver: NvidiaDriver | None) -> tuple[int, str] | None:
    """The release that this machine calls for, and why."""
    if driver and 0 < driver.cuda_version[0] < 13:
        return 12, "the driver runs nothing newer than CUDA {}.{}".format(*driver.cuda_version)
    for name, number in driver.gpus if driver else []:
        if number < _OLDEST_GPU_OF_CUDA_13:
            return 12, f"CUDA 13 does not support the {name}"
    if (major := packages.gpu_major_of_torch("cuda")) in (12, 13):
        return major, f"torch is built for CUDA {major}, and hotjit.torch needs the same"
    return None


def _install_cuda(major: int, toolkit: ToolkitInfo) -> str:
    extra = f"cu{major}"
    wheels = os.path.join(sysconfig.get_path("purelib"), "nvidia")
    command = pip_install(f"hotjit[{extra}]")
    if toolkit.root.startswith(os.path.realpath(wheels)):
        if not toolkit.version.startswith(f"{major}."):
            # With the wheels of both releases installed, hotjit would take the newer, so name one.
            home = wheels if major == 12 else f"{wheels}/{extra}"
            return f"{command} && export HOTJIT_CUDA_HOME={shlex.quote(home)}"
        command = cuda_wheels.reinstall(toolkit)
    return _after_unsetting("HOTJIT_CUDA_HOME", command)


def examine_cuda(driver: NvidiaDriver | None) -> Iterator[Finding]:
    toolkit = find("cuda")
    found_major = int(toolkit.version.partition(".")[0] or 13)
    major, reason = _needed_cuda_major(driver) or (found_major, "")
    fix = _install_cuda(major, toolkit)
    yield from cuda_wheels.examine(toolkit)
    if toolkit.problem:
        yield _not_found("NVRTC", "cuda", toolkit, "HOTJIT_CUDA_HOME", fix)
        return
    if major == found_major:
        yield Finding("NVRTC", "ok", toolkit.version, toolkit.compiler)
    else:
        yield Finding("NVRTC", "problem", toolkit.version, toolkit.compiler, reason, fix)
    headers = Path(toolkit.runtime_header).parent
    number = _macro(headers / "cuda_runtime_api.h", "CUDART_VERSION")
    yield Finding("CUDA headers", "ok", f"{number // 1000}.{number % 1000 // 10}", str(headers))
    yield Finding("CUDA runtime", "ok", path=toolkit.runtime)
    for name, path in (("nvJitLink", toolkit.assembler), ("libdevice", toolkit.math)):
        yield _part_of_fallback(name, path, fix)
    yield from cuda_wheels.examine_for_torch(toolkit)
    targets = toolkit.targets or ["sm_90"]
    yield _try("CUDA trial", "nvrtc", targets, fix)
    if toolkit.assembler and toolkit.math:
        yield _try("CUDA fallback", "clang", targets, fix)


def _part_of_fallback(name: str, path: str, fix: str) -> Finding:
    if path:
        return Finding(name, "ok", path=path)
    return Finding(name, "problem", detail="Clang's device back end needs it", fix=fix)


def _examine_hip_runtime(toolkit: ToolkitInfo) -> Finding:
    carried = packages.hip_runtime_of_torch()
    if carried is None:
        return Finding("HIP runtime", "ok", toolkit.version, toolkit.runtime)
    major = str(packages.gpu_major_of_torch("hip") or toolkit.version)
    if major == toolkit.version:
        return Finding("HIP runtime", "ok", major, str(carried), "modules share torch's copy")
    detail = f"torch carries HIP {major}, and modules are built for {toolkit.version}"
    fix = f"export HOTJIT_ROCM_HOME=<an installation of ROCm {major}>"
    return Finding("HIP runtime", "problem", major, str(carried), detail, fix)


def examine_hip() -> Iterator[Finding]:
    toolkit = find("hip")
    fix = _after_unsetting("HOTJIT_ROCM_HOME", _INSTALL_ROCM)
    if toolkit.problem:
        yield _not_found("hiprtc", "hip", toolkit, "HOTJIT_ROCM_HOME", fix)
        return
    yield Finding("hiprtc", "ok", toolkit.version, toolkit.compiler)
    headers = Path(toolkit.runtime_header).parent
    parts = (_macro(headers / "hip_version.h", f"HIP_VERSION_{p}") for p in ("MAJOR", "MINOR"))
    yield Finding("HIP headers", "ok", "{}.{}".format(*parts), str(headers))
    yield _examine_hip_runtime(toolkit)
    yield _part_of_fallback("ROCm bitcode", toolkit.math, fix)
    targets = toolkit.targets or ["gfx90a"]
    yield _try("HIP trial", "hiprtc", targets, fix)
    if toolkit.math:
        yield _try("HIP fallback", "clang", targets, fix)


def examine_arch() -> Iterator[Finding]:
    if arch := os.environ.get("HOTJIT_ARCH"):
        build = functools.partial(hotjit.build_inline, cuda_sources=_SOURCE)
        try:
            build()
        except trials.ERRORS as error:
            yield trials.failure("HOTJIT_ARCH", build, error, "unset HOTJIT_ARCH")
        else:
            yield Finding("HOTJIT_ARCH", "ok", arch)
