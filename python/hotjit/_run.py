"""`hotjit run`: an unedited program, with torch's and TVM FFI's loaders redirected."""

import importlib
import importlib.abc
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_DROP_INS = {"torch.utils.cpp_extension": "hotjit.torch", "tvm_ffi.cpp": "hotjit.tvm_ffi"}


class _InstallAfterImport(importlib.abc.MetaPathFinder):
    """Neither package is imported before the program does, since it may set variables first."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _DROP_INS:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            execute(module)
            importlib.import_module(_DROP_INS[name]).install()

        spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def run(script: str, arguments: Sequence[str]) -> None:
    if not os.path.exists(script):
        sys.exit(f"hotjit: error: there is no script {script!r}")
    sys.meta_path.insert(0, _InstallAfterImport())
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    runpy.run_path(script, run_name="__main__")
