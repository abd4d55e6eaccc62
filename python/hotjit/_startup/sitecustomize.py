"""Redirects torch's and TVM FFI's loaders, in `hotjit run` and in each Python that it starts.

Such a Python may belong to another installation, with no hotjit. So this imports nothing of
hotjit's until one of those loaders is imported.
"""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_DROP_INS = {"torch.utils.cpp_extension": "hotjit.torch", "tvm_ffi.cpp": "hotjit.tvm_ffi"}


class _InstallAfterImport:
    """Neither package is imported before the program does, since it may set variables first."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _DROP_INS and name not in _DROP_INS.values():
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            execute(module)
            # A drop-in is installed when its own import ends, and not when the loader's does. It
            # may be the drop-in that is importing the loader, and then it is still incomplete.
            if name not in _DROP_INS:
                module.install()
            elif _has_hotjit():
                importlib.import_module(_DROP_INS[name])

        spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def _has_hotjit() -> bool:
    from importlib.util import find_spec

    return find_spec("hotjit") is not None


def redirect_on_import() -> None:
    sys.meta_path.insert(0, _InstallAfterImport())


def _run_the_hidden_sitecustomize() -> None:
    """Python imports only the first module of this name, and the installation may have one too."""
    folder = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    if PathFinder.find_spec(__name__) is not None:
        del sys.modules[__name__]
        importlib.import_module(__name__)


if __name__ == "sitecustomize":
    redirect_on_import()
    _run_the_hidden_sitecustomize()
