"""`load_inline` and `load` as `torch.utils.cpp_extension` has them."""

import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
import threading
from pathlib import Path
from typing import Any

import torch

from hotjit import _core, _torch_flags
from hotjit._drop_in import Dialect, copy_out, dialect_options, redirect, strings
from hotjit._errors import CompileError

__all__ = ["install", "load", "load_inline"]

_ROOT = Path(torch.__file__).parent
_MAIN_HEADERS = ["torch/extension.h", "torch/torch.h", "torch/all.h", "torch/types.h"]

_import_lock = threading.RLock()
_imported: dict[str, dict[str, Any]] = {}  # by name, then by path


def _dialect(with_gpu: bool, is_standalone: bool) -> Dialect:
    gpu = "cuda" if torch.version.hip is None else "hip"
    libraries = ["c10", "torch_cpu", "torch"]
    libraries += [f"c10_{gpu}", f"torch_{gpu}"] if with_gpu else []
    libraries += [] if is_standalone else ["torch_python"]
    paths = [_ROOT / "lib" / f"lib{name}.so" for name in libraries]
    if missing := [path.name for path in paths if not path.exists()]:
        raise OSError(f"torch {torch.__version__} has no GPU support: it lacks {missing[0]}")
    headers = [_ROOT / "include", _ROOT / "include/torch/csrc/api/include"]
    return Dialect(
        name="torch",
        identity=f"{torch.__version__} {torch.version.git_version} {_torch_flags.PYTHON_ABI}",
        include_paths=[*map(str, headers), sysconfig.get_path("include", "posix_prefix")],
        libraries=[str(path) for path in paths],
        main_headers=[] if is_standalone else _MAIN_HEADERS,
        macros=_torch_flags.macros(is_standalone),
        output="program" if is_standalone else "library",
    )


def _import(name: str, info: _core.BuildInfo) -> Any:
    with _import_lock:
        versions = _imported.setdefault(name, {})
        if info.path not in versions:
            # pybind11 would hand out the module that it made before under the same full name.
            full_name = f"hotjit_{Path(info.path).stem}.{name}"
            loader = importlib.machinery.ExtensionFileLoader(full_name, info.path)
            spec = importlib.machinery.ModuleSpec(full_name, loader, origin=info.path)
            spec.has_location = True
            module = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
            module.__name__ = f"{name}_v{len(versions)}" if versions else name
            versions[info.path] = module
        versions[info.path].__hotjit_info__ = info
        return versions[info.path]


def _build(
    arguments: dict[str, Any], dialect: Dialect, with_gpu: bool, **sources: list[str]
) -> Any:
    name, directory = arguments["name"], arguments["build_directory"]
    if arguments["with_sycl"] or arguments.get("sycl_sources"):
        raise NotImplementedError("hotjit has no SYCL back end")
    flags = _torch_flags.translate(arguments, with_gpu)
    if dialect.output == "program":
        flags["extra_ldflags"] += ["-Xlinker", f"-rpath={_ROOT / 'lib'}"]
    if with_gpu and torch.version.hip is not None:
        from hotjit._torch_hipify import hipify

        sources = hipify(sources, flags["extra_include_paths"])
    options = dialect_options(dialect, name=name, verbose=arguments["verbose"], **sources, **flags)
    try:
        info = _core.compile(options).info if dialect.output == "library" else _core.build(options)
    except CompileError as error:
        error.args = (f"Error building extension '{name}': {error}",)
        raise
    except RuntimeError as error:
        if not str(error).startswith("cannot load the module"):
            raise
        raise (ImportError if arguments["is_python_module"] else OSError)(str(error)) from None

    if dialect.output == "program":
        from torch.utils.cpp_extension import _get_build_directory

        return copy_out(info.path, Path(directory or _get_build_directory(name, False)) / name)
    if directory:
        copy_out(info.path, Path(directory) / f"{name}.so")
    if arguments["is_python_module"]:
        return _import(name, info)
    torch.ops.load_library(info.path)
    return info.path


def _module_definition(functions: Any, handles_errors: bool, gil_not_used: bool) -> str:
    if isinstance(functions, str):
        functions = [functions]
    if isinstance(functions, list):
        functions = {name: name for name in functions}
    if not isinstance(functions, dict):
        raise ValueError(f"Expected 'functions' to be a list or dict, but was {type(functions)}")
    option = ", pybind11::mod_gil_not_used()" if gil_not_used else ""
    callee = "torch::wrap_pybind_function({})" if handles_errors else "{}"
    lines = [f'm.def("{name}", {callee.format(name)}, "{doc}");' for name, doc in functions.items()]
    return "\n".join([f"PYBIND11_MODULE(TORCH_EXTENSION_NAME, m{option}) {{", *lines, "}"])


def load_inline(
    name: str,
    cpp_sources: str | list[str],
    cuda_sources: str | list[str] | None = None,
    sycl_sources: str | list[str] | None = None,
    functions: str | list[str] | dict[str, str] | None = None,
    extra_cflags: list[str] | None = None,
    extra_cuda_cflags: list[str] | None = None,
    extra_sycl_cflags: list[str] | None = None,
    extra_ldflags: list[str] | None = None,
    extra_include_paths: list[str] | None = None,
    build_directory: str | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    with_pytorch_error_handling: bool = True,
    keep_intermediates: bool = True,
    use_pch: bool = False,
    no_implicit_headers: bool = False,
    gil_not_used: bool = False,
) -> Any:
    """Build an extension from strings, as `torch.utils.cpp_extension.load_inline` does."""
    arguments = dict(locals())
    # The C++ half always exists, since it holds the module's definition.
    cpp = [source or " " for source in strings("cpp_sources", cpp_sources)] or [" "]
    cuda = strings("cuda_sources", cuda_sources)
    with_gpu = any(cuda) or bool(with_cuda)
    dialect = _dialect(with_gpu, is_standalone=False)
    dialect.has_implicit_headers = not no_implicit_headers
    if functions is not None:
        dialect.epilogue = _module_definition(functions, with_pytorch_error_handling, gil_not_used)
    return _build(arguments, dialect, with_gpu, cpp_sources=cpp, cuda_sources=cuda)


def load(
    name: str,
    sources: str | list[str],
    extra_cflags: list[str] | None = None,
    extra_cuda_cflags: list[str] | None = None,
    extra_sycl_cflags: list[str] | None = None,
    extra_ldflags: list[str] | None = None,
    extra_include_paths: list[str] | None = None,
    build_directory: str | None = None,
    verbose: bool = False,
    with_cuda: bool | None = None,
    with_sycl: bool | None = None,
    is_python_module: bool = True,
    is_standalone: bool = False,
    keep_intermediates: bool = True,
) -> Any:
    """Build an extension from files, as `torch.utils.cpp_extension.load` does."""
    arguments = dict(locals())
    if is_python_module and is_standalone:
        raise ValueError("`is_python_module` and `is_standalone` are mutually exclusive.")
    files = strings("sources", sources)
    with_gpu = bool(with_cuda) or any(
        os.path.splitext(file)[1] in (".cu", ".hip") for file in files
    )
    dialect = _dialect(with_gpu, is_standalone)
    dialect.has_implicit_headers = False
    return _build(arguments, dialect, with_gpu, files=files)


def install() -> None:
    """Make `torch.utils.cpp_extension.load_inline` and `.load` these, for imports from now on."""
    importlib.import_module("torch.utils.cpp_extension")
    redirect(sys.modules[__name__], ["load", "load_inline"], "torch.utils.cpp_extension")
