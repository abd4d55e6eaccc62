"""Compile C++, CUDA and HIP source strings in milliseconds, cache them, and call them."""

from hotjit import _core
from hotjit._build import build_inline, load, load_inline
from hotjit._core import BuildInfo, KernelInfo, Tensor
from hotjit._module import Kernel, Module
from hotjit._module_files import load_module, save_module
from hotjit._streams import current_stream, use_stream

# Importing `typing` alone would take longer than all of this package, so its modules do without.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hotjit._autotune.tuned import Tuned, autotune
    from hotjit._batch import build_many
    from hotjit._errors import CompileError, Diagnostic
else:

    def __getattr__(name: str) -> object:
        if name in ("jax", "torch", "tvm_ffi"):
            import importlib

            try:
                return importlib.import_module(f"hotjit.{name}")
            except ModuleNotFoundError as error:
                if error.name != name:
                    raise
                raise AttributeError(f"hotjit.{name} needs the package {name}") from error
        if name == "build_many":
            from hotjit._batch import build_many

            return build_many
        if name in ("autotune", "Tuned"):
            from hotjit._autotune import tuned

            return getattr(tuned, name)
        if name not in ("CompileError", "Diagnostic"):
            raise AttributeError(f"module 'hotjit' has no attribute {name!r}")
        from hotjit import _errors

        return getattr(_errors, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


def _make_compile_error(
    message: str, diagnostics: list[tuple[str, int, int, str]], log: str
) -> Exception:
    from hotjit import _errors  # not before a build fails, since it imports `typing`

    return _errors.CompileError(message, map(_errors.Diagnostic._make, diagnostics), log)


def _make_class(
    name: str, methods: list[_core.Export], left_out: dict[str, str], releases_gil: bool
) -> type:
    from hotjit._objects import make_class

    return make_class(name, methods, left_out, releases_gil)


_core.set_compile_error_factory(_make_compile_error)
_core.set_class_factory(_make_class)


def load_ipython_extension(shell: object) -> None:
    """`%load_ext hotjit` gives a notebook the `%%hotjit` cell magic."""
    from hotjit import _magic

    _magic.load_ipython_extension(shell)


__all__ = [
    "BuildInfo",
    "CompileError",
    "Diagnostic",
    "Kernel",
    "KernelInfo",
    "Module",
    "Tensor",
    "Tuned",
    "autotune",
    "build_inline",
    "build_many",
    "current_stream",
    "load",
    "load_inline",
    "load_module",
    "save_module",
    "use_stream",
]
