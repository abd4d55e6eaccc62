"""`load_inline` and `load` as `torch.utils.cpp_extension` has them, and `op`."""

import importlib.machinery
import importlib.util
import os
import sys
import sysconfig
import threading
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from hotjit import _core, _torch_docstring, _torch_flags, _torch_folder
from hotjit._batch import bind_all, build_all
from hotjit._drop_in import (
    MAIN_HEADERS,
    Dialect,
    checked_name,
    copy_out,
    dialect_options,
    explain_load,
    redirect,
    strings,
)
from hotjit._errors import CompileError
from hotjit._operators.identity import extension_fingerprints
from hotjit._operators.torch_operator import op
from hotjit._torch_parameters import in_installed_order

__all__ = ["build_many", "install", "load", "load_inline", "op"]

_ROOT = Path(torch.__file__).parent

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
        main_headers=[] if is_standalone else MAIN_HEADERS["torch"],
        macros=_torch_flags.macros(is_standalone),
        output="program" if is_standalone else "library",
    )


def _installed_dialect() -> Dialect:
    dialect = _dialect(with_gpu=False, is_standalone=False)
    dialect.libraries = [str(path) for path in (_ROOT / "lib").glob("lib*.so")]
    return dialect


def _holds_python(package: importlib.machinery.ModuleSpec) -> bool:
    folders = map(Path, package.submodule_search_locations or [])
    return any(path.suffix in (".py", ".so") for folder in folders for path in folder.rglob("*"))


def _make_importable(name: str, module: ModuleType) -> None:
    """pybind11 2 put an extension into sys.modules, and projects import theirs from there."""
    if name in sys.modules:
        is_free = hasattr(sys.modules[name], "__hotjit_info__")
    else:
        # A folder of C++ sources with the extension's name is no package.
        rival = importlib.util.find_spec(name.partition(".")[0])
        is_free = rival is None or (rival.origin is None and not _holds_python(rival))
    if is_free:
        sys.modules[name] = module


def _import(name: str, built: _core.JitModule) -> Any:
    info = built.info
    with _import_lock:
        versions = _imported.setdefault(name, {})
        if info.path not in versions:
            # The full name must be new. Given one that it knows, pybind11 returns the old module.
            full_name = f"hotjit_{Path(info.path).stem}.{name}"
            extension_fingerprints[full_name.partition(".")[0]] = built.fingerprint()
            loader = importlib.machinery.ExtensionFileLoader(full_name, info.path)
            spec = importlib.machinery.ModuleSpec(full_name, loader, origin=info.path)
            spec.has_location = True
            module = importlib.util.module_from_spec(spec)
            loader.exec_module(module)
            module.__name__ = f"{name}_v{len(versions)}" if versions else name
            versions[info.path] = module
        versions[info.path].__hotjit_info__ = info
        _make_importable(name, versions[info.path])
        return versions[info.path]


def _options(
    arguments: dict[str, Any], dialect: Dialect, with_gpu: bool, **sources: list[str]
) -> dict[str, object]:
    if arguments["with_sycl"] or arguments.get("sycl_sources"):
        raise NotImplementedError("hotjit has no SYCL back end")
    dialect.is_saved = bool(arguments["build_directory"])
    flags = _torch_flags.translate(arguments, with_gpu)
    if with_gpu:
        dialect.targets = _torch_flags.listed_targets()
    if dialect.output == "program":
        flags["extra_ldflags"] += ["-Xlinker", f"-rpath={_ROOT / 'lib'}"]
    if with_gpu and torch.version.hip is not None:
        from hotjit._torch_hipify import hipify

        sources = hipify(sources, flags["extra_include_paths"])
    return dialect_options(
        dialect, name=arguments["name"], verbose=arguments["verbose"], **sources, **flags
    )


def _name_in(error: CompileError, name: str) -> None:
    error.args = (f"Error building extension '{name}': {error}",)


def _place(arguments: dict[str, Any], path: str) -> None:
    if directory := arguments["build_directory"]:
        copy_out(path, Path(directory) / f"{arguments['name']}.so")
    else:
        _torch_folder.link_into_default_folder(arguments["name"], path)


def _build(arguments: dict[str, Any], options: dict[str, object]) -> Any:
    name, directory = arguments["name"], arguments["build_directory"]
    is_program = arguments.get("is_standalone")
    try:
        built = _core.build(options) if is_program else _core.compile(options)
    except CompileError as error:
        _name_in(error, name)
        raise
    except RuntimeError as error:
        if not _core.is_load_error(error):
            raise
        raise (ImportError if arguments["is_python_module"] else OSError)(
            explain_load(error)
        ) from None

    if isinstance(built, _core.BuildInfo):
        return copy_out(built.path, Path(directory or _torch_folder.default_folder(name)) / name)
    info = built.info
    _place(arguments, info.path)
    if arguments["is_python_module"]:
        return _import(name, built)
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
    # The cast makes each docstring a pointer. As an array, each length would be a type of its own,
    # and pybind11's templates would be instantiated again for it.
    lines = [
        f'm.def("{checked_name("functions", name)}", {callee.format(name)}, '
        f'static_cast<const char*>("{_torch_docstring.spell(str(doc))}"));'
        for name, doc in functions.items()
    ]
    return "\n".join([f"PYBIND11_MODULE(TORCH_EXTENSION_NAME, m{option}) {{", *lines, "}"])


def _inline_options(arguments: dict[str, Any]) -> dict[str, object]:
    # The C++ half always exists, since it holds the module's definition.
    cpp = [source or " " for source in strings("cpp_sources", arguments["cpp_sources"])] or [" "]
    cuda = strings("cuda_sources", arguments["cuda_sources"])
    with_gpu = any(cuda) or bool(arguments["with_cuda"])
    dialect = _dialect(with_gpu, is_standalone=False)
    dialect.has_implicit_headers = not arguments["no_implicit_headers"]
    if arguments["functions"] is not None:
        dialect.epilogue = _module_definition(
            arguments["functions"],
            arguments["with_pytorch_error_handling"],
            arguments["gil_not_used"],
        )
    return _options(arguments, dialect, with_gpu, cpp_sources=cpp, cuda_sources=cuda)


@in_installed_order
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
    return _build(arguments, _inline_options(arguments))


def build_many(
    requests: Iterable[Mapping[str, Any]],
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> list[_core.BuildInfo | CompileError]:
    """As `hotjit.build_many`, for dicts of `load_inline`'s arguments. It imports nothing."""
    bound = bind_all(requests, load_inline)
    results = build_all(bound, _inline_options, executor, progress, "torch", _place)
    for arguments, result in zip(bound, results, strict=True):
        if isinstance(result, CompileError):
            _name_in(result, arguments["name"])
    return results


@in_installed_order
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
        os.path.splitext(file)[1] in (".cu", ".cuh", ".hip") for file in files
    )
    dialect = _dialect(with_gpu, is_standalone)
    dialect.has_implicit_headers = False
    return _build(arguments, _options(arguments, dialect, with_gpu, files=files))


@in_installed_order
def _jit_compile(
    name: str,
    sources: str | list[str],
    *,
    build_directory: str,
    verbose: bool,
    **others: Any,
) -> Any:
    """torch's private function behind both loaders, which some projects call themselves."""
    # They ask torch for this folder first, and do not mean to keep what is in it.
    default = os.path.abspath(_torch_folder.default_folder(name))
    folder = None if os.path.abspath(build_directory or default) == default else build_directory
    return load(name, sources, build_directory=folder, verbose=verbose, **others)


def install() -> None:
    """Make `torch.utils.cpp_extension.load_inline` and `.load` these, for imports from now on."""
    importlib.import_module("torch.utils.cpp_extension")
    redirect(
        sys.modules[__name__], ["load", "load_inline", "_jit_compile"], "torch.utils.cpp_extension"
    )
