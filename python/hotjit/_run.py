"""`hotjit run`: an unedited program, with torch's and TVM FFI's loaders redirected."""

import importlib
import importlib.abc
import importlib.util
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

_DROP_INS = {"torch.utils.cpp_extension": "hotjit.torch", "tvm_ffi.cpp": "hotjit.tvm_ffi"}


class _InstallAfterImport(importlib.abc.MetaPathFinder):
    """Neither package is imported before the program does, since it may set variables first."""

    def __init__(self) -> None:
        self._waiting = dict(_DROP_INS)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        drop_in = self._waiting.pop(name, None)
        spec = None if drop_in is None else importlib.util.find_spec(name)
        if drop_in is None or spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_install(module: ModuleType) -> None:
            execute(module)
            importlib.import_module(drop_in).install()

        spec.loader.exec_module = execute_and_install  # type: ignore[method-assign]
        return spec


def run(script: str, arguments: Sequence[str]) -> None:
    if not os.path.exists(script):
        sys.exit(f"hotjit: error: there is no script {script!r}")
    sys.meta_path.insert(0, _InstallAfterImport())
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    runpy.run_path(script, run_name="__main__")
