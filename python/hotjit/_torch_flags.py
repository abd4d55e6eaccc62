"""The flags that the installed torch builds its extensions with."""

import os
import shlex
import sysconfig
from typing import Any

import torch

from hotjit._drop_in import strings

PYTHON_ABI = sysconfig.get_config_var("SOABI")

_VERSION = tuple(int(part) for part in torch.__version__.split(".")[:2])
_STANDARD = "-std=c++20" if _VERSION >= (2, 12) else "-std=c++17"
_CONSTEXPR = "--expt-relaxed-constexpr"
_NVCC_FLAGS = [
    f"-D__CUDA_NO_{what}__"
    for what in ("HALF_OPERATORS", "HALF_CONVERSIONS", "BFLOAT16_CONVERSIONS", "HALF2_OPERATORS")
]
_HIPCC_FLAGS = [
    f"-D{name}=1"
    for name in (
        "WITH_HIP",
        "CUDA_HAS_FP16",
        "__HIP_NO_HALF_OPERATORS__",
        "__HIP_NO_HALF_CONVERSIONS__",
        "HIP_ENABLE_WARP_SYNC_BUILTINS",
    )
]


def macros(is_standalone: bool) -> list[str]:
    defined = [] if is_standalone else ["TORCH_API_INCLUDE_EXTENSION_H"]
    if not torch.compiled_with_cxx11_abi():
        defined.append("_GLIBCXX_USE_CXX11_ABI=0")
    # Older releases tell pybind11 how torch itself was compiled.
    for name in ("COMPILER_TYPE", "STDLIB", "BUILD_ABI"):
        if value := getattr(torch._C, f"_PYBIND11_{name}", None):
            defined.append(f'PYBIND11_{name}="{value}"')
    return defined + ([] if torch.version.hip is None else ["USE_ROCM=1", "HIPBLAS_V2"])


def listed_targets() -> list[str]:
    """The targets that torch's variable names."""
    if torch.version.hip is not None:
        return [os.environ.get("PYTORCH_ROCM_ARCH", "")]
    listed = os.environ.get("TORCH_CUDA_ARCH_LIST", "")
    if not listed.replace("+PTX", "").strip("0123456789.; af") or listed == "native":
        return [listed]
    # Only torch knows what "Ampere" stands for. Its module takes a while to import.
    from torch.utils.cpp_extension import _get_cuda_arch_flags

    return [flag.rpartition("code=")[2] for flag in _get_cuda_arch_flags()]


def translate(arguments: dict[str, Any], with_gpu: bool) -> dict[str, Any]:
    """Return hotjit's arguments for torch's."""
    host, device, link, folders = (
        [item.strip() for item in strings(name, arguments[name])]
        for name in ("extra_cflags", "extra_cuda_cflags", "extra_ldflags", "extra_include_paths")
    )
    common = [shlex.quote(f"-DTORCH_EXTENSION_NAME={arguments['name']}"), _STANDARD]
    is_hip = torch.version.hip is not None
    # -O0, because torch's g++ does not optimise unless it is asked to, and hotjit would.
    defaults = [*_HIPCC_FLAGS, *host] if is_hip else [*_NVCC_FLAGS, _CONSTEXPR, "-O0"]
    return {
        "extra_cflags": [*common, "-O0", *host],
        "extra_cuda_cflags": [*common, *defaults, *device],
        "extra_ldflags": link,
        "extra_include_paths": folders,
        "backend": ("hip" if is_hip else "cuda") if with_gpu else None,
    }
