"""A module as one file."""

from __future__ import annotations

import os

from hotjit import _core
from hotjit._loaded import Loaded, package_directories
from hotjit._module import Module, loaded_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _LoadedFile(Loaded):
    """It is pickled as its file's path."""

    def __init__(self, path: str, verbose: bool = False) -> None:
        import json

        self._path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
        here = {"package_directories": package_directories(), "verbose": verbose}
        core = _core.load_file(here, path)
        try:
            saved = json.loads(core.annotation())["python"]
        except (ValueError, KeyError, TypeError):  # C++ or the command line wrote the file
            saved = {"label": os.path.basename(path), "docs": {}, "release_gil": False}
        self._adopt(core, saved["label"], saved["docs"], saved["release_gil"])

    def __reduce__(self) -> tuple[Any, ...]:
        return _LoadedFile, (self._path,)


def save_module(module: Module, file: str | os.PathLike[str]) -> None:
    """Write a module to one file, with the instantiations and the tuning choices made so far.

    `load_module` loads that file, and so do `load` and `load_inline` as `prebuilt`.
    """
    import json

    if not isinstance(module, Module):
        raise TypeError(
            "save_module takes what hotjit.load, load_inline or load_module returns, "
            f"got {type(module).__name__}"
        )
    loaded = loaded_of(module)
    loaded.core.save(os.fsdecode(file), json.dumps({"python": loaded.settings()}, default=str))


def load_module(file: str | os.PathLike[str], *, verbose: bool = False) -> Module:
    """Load what `save_module` or `hotjit build -o` wrote. It needs no sources and no compiler.

    Raises:
        OSError: The file cannot be read.
        ValueError: It is damaged, or a later version of hotjit wrote it.
        RuntimeError: This machine cannot run it.
    """
    return Module(_LoadedFile(os.fsdecode(file), bool(verbose)))
