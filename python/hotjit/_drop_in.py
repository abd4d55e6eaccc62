"""What the drop-in entry points have in common."""

import dataclasses
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from hotjit._build import make_options, texts

# For each package, as Dialect.main_headers.
MAIN_HEADERS = {
    "torch": ["torch/extension.h", "torch/torch.h", "torch/all.h", "torch/types.h"],
    "tvm_ffi": ["tvm/ffi/tvm_ffi.h", "tvm/ffi/function.h", "tvm/ffi/container/tensor.h"],
}


@dataclasses.dataclass
class Dialect:
    """As hotjit::Dialect in <hotjit/dialect.h>."""

    name: str
    identity: str
    include_paths: Sequence[str]
    libraries: Sequence[str]
    main_headers: Sequence[str]
    macros: Sequence[str] = ()
    has_implicit_headers: bool = True
    epilogue: str = ""
    output: str = "library"
    targets: Sequence[str] = ()
    is_saved: bool = False
    stands_in: bool = False


def strings(argument: str, value: object) -> list[str]:
    return [os.fsdecode(item) for item in texts(argument, value)]


def checked_name(argument: str, name: str) -> str:
    """A name is pasted into C++, where it must not be able to become anything else."""
    if not name or re.search(r'[\0\r\n;{}#"\\]|//|/\*', name):
        raise ValueError(f"{name!r} in {argument} is not a name")
    return name


def dialect_options(dialect: Dialect, **arguments: Any) -> dict[str, object]:
    # A drop-in's source exports its functions itself.
    return make_options({"functions": [], **arguments}) | {"dialect": vars(dialect)}


def explain_load(error: Exception) -> str:
    """A drop-in's link leaves symbols for the process to supply, so one is missed only at load."""
    if re.search(r"undefined symbol:? '?(omp_|GOMP_|kmp_|__kmpc_)", str(error)):
        return f"{error}. It is OpenMP's, so add -fopenmp to extra_cflags"
    return str(error)


def copy_out(source: str, destination: Path) -> str:
    """Replace `destination` in one step, since a process may have the old file loaded."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
        copy = Path(shutil.copyfile(source, Path(scratch) / destination.name))
        copy.chmod(0o755)
        copy.replace(destination)
    return str(destination.resolve())


def redirect(ours: ModuleType, names: Sequence[str], *modules: str) -> None:
    for module in modules:
        for name in names:
            setattr(sys.modules[module], name, getattr(ours, name))
