"""Whether NVIDIA's wheels, some of which torch chooses, make one toolkit."""

from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

from hotjit._core import ToolkitInfo
from hotjit._doctor import packages
from hotjit._doctor.finding import Finding, pip_install

# For each major release, the wheels by the extra of `cuda-toolkit` that installs them.
_PIECES = {
    13: {
        "nvrtc": "nvidia-cuda-nvrtc",
        "cudart": "nvidia-cuda-runtime",
        "crt": "nvidia-cuda-crt",
        "nvvm": "nvidia-nvvm",
        "cccl": "nvidia-cuda-cccl",
        "nvjitlink": "nvidia-nvjitlink",
    },
    12: {
        "nvrtc": "nvidia-cuda-nvrtc-cu12",
        "cudart": "nvidia-cuda-runtime-cu12",
        "nvcc": "nvidia-cuda-nvcc-cu12",
        "cccl": "nvidia-cuda-cccl-cu12",
        "nvjitlink": "nvidia-nvjitlink-cu12",
    },
}
_NUMBERED_APART = "nvidia-cuda-cccl"  # its versions are not the toolkit's
# <ATen/cuda/CUDAContext.h> includes these.
_HEADERS_FOR_TORCH = {"cublas": "cublas_v2.h", "cusparse": "cusparse.h", "cusolver": "cusolverDn.h"}


def _release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2])


def _install(extras: list[str], version: str) -> str:
    """It touches no wheel that torch pins, unless that is one of those at fault."""
    release = ".".join(version.split(".")[:2])
    return pip_install(f"cuda-toolkit[{','.join(extras)}]=={release}.*")


def _suits(wheel: str, version: str, leading: str) -> bool:
    if wheel == _NUMBERED_APART:
        return True
    if "nvjitlink" in wheel:  # it reads what any earlier release wrote
        return _release(version) >= _release(leading)
    return _release(version) == _release(leading)


def _examine(pieces: dict[str, str], toolkit: ToolkitInfo) -> Iterator[Finding]:
    versions = {extra: packages.version_of(wheel) for extra, wheel in pieces.items()}
    leader = next((extra for extra in ("nvrtc", "cudart") if versions[extra]), None)
    if leader is None:
        return
    leading = versions[leader]
    folder = Path(str(distribution(pieces[leader]).locate_file("nvidia"))).resolve()
    faults = {}
    for extra, wheel in pieces.items():
        if not versions[extra]:
            faults[extra] = f"{wheel} is missing"
        elif not _suits(wheel, versions[extra], leading):
            faults[extra] = f"{wheel} is {versions[extra]}, but {pieces[leader]} is {leading}"
    finding = Finding("NVIDIA's wheels", "ok", leading, str(folder))
    if faults:
        is_needed = toolkit.problem or (
            Path(toolkit.root).is_relative_to(folder)
            and _release(toolkit.version)[0] == _release(leading)[0]
        )
        finding.status = "problem" if is_needed else "absent"
        finding.detail = "\n".join(faults.values())
        finding.fix = _install(sorted({*faults, "cccl"}), leading)
    yield finding


def _pin(wheel: str, toolkit: ToolkitInfo) -> str:
    if version := packages.version_of(wheel):
        return f"{wheel}=={version}"
    return wheel if wheel == _NUMBERED_APART else f"{wheel}=={toolkit.version}.*"


def reinstall(toolkit: ToolkitInfo) -> str:
    """The command that mends the wheels and keeps their versions, which torch may have pinned."""
    wheels = _PIECES[_release(toolkit.version)[0]].values()
    return pip_install("--force-reinstall", *(_pin(wheel, toolkit) for wheel in wheels))


def examine(toolkit: ToolkitInfo) -> Iterator[Finding]:
    for pieces in _PIECES.values():
        yield from _examine(pieces, toolkit)


def examine_for_torch(toolkit: ToolkitInfo) -> Iterator[Finding]:
    if packages.gpu_major_of_torch("cuda") is None:
        return
    missing = {
        extra: header
        for extra, header in _HEADERS_FOR_TORCH.items()
        if not any(Path(folder, header).exists() for folder in toolkit.include_directories)
    }
    if missing:
        detail = f"torch's CUDA headers need {', '.join(missing.values())}, which the toolkit lacks"
        if "-packages/nvidia" in toolkit.root:
            fix = _install(list(missing), toolkit.version)
        else:
            package, release = "cuda-libraries-dev", toolkit.version
            fix = f"apt-get install {package}-{release.replace('.', '-')}"
            fix += f"  # or: conda install {package}={release}"
        yield Finding("CUDA libraries", "problem", path=toolkit.root, detail=detail, fix=fix)
