"""The drivers, and the GPUs that they show."""

import ctypes
import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from hotjit._doctor.finding import Finding

# Values from cuda.h.
_ERROR_NO_DEVICE = 100
_COMPUTE_MAJOR = 75
_COMPUTE_MINOR = 76


@dataclass
class NvidiaDriver:
    path: str
    cuda_version: tuple[int, int]
    error: str = ""
    gpus: list[tuple[str, int]] = field(default_factory=list)  # a name, and 90 for sm_90


def _mapped_path(name: str) -> str:
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        return next((line[line.index("/") : -1] for line in maps if "/" + name in line), name)


def ask_nvidia_driver() -> NvidiaDriver | None:
    try:
        library = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None

    def ask(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        library[function](ctypes.byref(answer), *arguments)
        return answer.value

    version = ask("cuDriverGetVersion")
    driver = NvidiaDriver(_mapped_path("libcuda.so"), (version // 1000, version % 1000 // 10))
    if (status := library.cuInit(0)) not in (0, _ERROR_NO_DEVICE):
        text = ctypes.c_char_p()
        library.cuGetErrorString(status, ctypes.byref(text))
        driver.error = f"it does not start: {os.fsdecode(text.value or b'unknown')} ({status})"
    for device in range(ask("cuDeviceGetCount") if status == 0 else 0):
        name = ctypes.create_string_buffer(256)
        library.cuDeviceGetName(name, len(name), device)
        major = ask("cuDeviceGetAttribute", _COMPUTE_MAJOR, device)
        minor = ask("cuDeviceGetAttribute", _COMPUTE_MINOR, device)
        driver.gpus.append((os.fsdecode(name.value), major * 10 + minor))
    return driver


def _describe(driver: NvidiaDriver | None) -> Finding:
    name, fix = "NVIDIA driver", "apt-get install nvidia-driver  # or: docker run --gpus all"
    if driver is None:
        return Finding(name, "absent", detail="only running CUDA code needs it", fix=fix)
    version = "CUDA {}.{}".format(*driver.cuda_version)
    if driver.error:
        return Finding(name, "problem", version, driver.path, driver.error, fix)
    return Finding(name, "ok", version, driver.path)


def examine(driver: NvidiaDriver | None, amd_targets: list[str]) -> Iterator[Finding]:
    yield _describe(driver)
    nvidia_gpus = driver.gpus if driver else []
    for index, (name, number) in enumerate(nvidia_gpus):
        yield Finding(f"GPU cuda:{index}", "ok", f"sm_{number}", detail=name)
    for target in amd_targets:
        yield Finding("AMD GPU", "ok", target)
    if nvidia_gpus or amd_targets:
        return
    if driver and "CUDA_VISIBLE_DEVICES" in os.environ:
        yield Finding("GPUs", "absent", detail="none is visible", fix="unset CUDA_VISIBLE_DEVICES")
    elif os.environ.get("HOTJIT_ARCH"):
        yield Finding("GPUs", "absent", detail="builds are for HOTJIT_ARCH")
    else:
        detail = "a GPU build must name its target"
        yield Finding("GPUs", "absent", detail=detail, fix="export HOTJIT_ARCH=sm_90")
