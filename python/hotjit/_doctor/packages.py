"""The Python packages that matter. None is imported, since a broken one can end the process."""

import importlib.metadata
import importlib.util
import platform
import re
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from hotjit import _core
from hotjit._doctor.finding import Finding, pip_install

ROOT = Path(_core.__file__).parent


def _folder(module: str) -> Path | None:
    spec = importlib.util.find_spec(module)
    return Path(spec.origin).parent if spec and spec.origin else None


def version_of(distribution: str) -> str:
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return ""


def _examine(name: str, module: str, distribution: str, header: str) -> Finding:
    folder = _folder(module)
    if folder is None:
        detail = f"only hotjit.{module} needs it"
        return Finding(name, "absent", detail=detail, fix=pip_install(distribution))
    version = version_of(distribution)
    if (folder / "include" / header).exists():
        return Finding(name, "ok", version, str(folder))
    fix = pip_install("--force-reinstall", distribution)
    return Finding(name, "problem", version, str(folder), f"it lacks include/{header}", fix)


def examine_hotjit() -> Iterator[Finding]:
    yield Finding("hotjit", "ok", version_of("hotjit"), str(ROOT))
    yield Finding("Python", "ok", platform.python_version(), sys.executable)


def examine_python_headers() -> Finding:
    name, folder = "Python headers", sysconfig.get_path("include", "posix_prefix")
    if Path(folder, "Python.h").exists():
        return Finding(name, "ok", path=folder)
    python = "python{}.{}".format(*sys.version_info)
    return Finding(
        name,
        "problem" if _folder("torch") else "absent",
        path=folder,
        detail="there is no Python.h, which only torch extensions need",
        fix=f"apt-get install {python}-dev  # or: dnf install {python}-devel",
    )


def examine_torch() -> Finding:
    return _examine("torch", "torch", "torch", "torch/extension.h")


def examine_tvm_ffi() -> Finding:
    return _examine("TVM FFI", "tvm_ffi", "apache-tvm-ffi", "tvm/ffi/function.h")


def hip_runtime_of_torch() -> Path | None:
    """torch for ROCm carries a copy of its own."""
    folder = _folder("torch")
    runtime = None if folder is None else folder / "lib/libamdhip64.so"
    return runtime if runtime and runtime.exists() else None


def gpu_major_of_torch(backend: str) -> int | None:
    folder = _folder("torch")
    if folder is None or not (folder / "version.py").exists():
        return None
    found = re.search(
        rf"^{backend}\b.*= ['\"](\d+)", (folder / "version.py").read_text(), re.MULTILINE
    )
    return int(found[1]) if found else None
