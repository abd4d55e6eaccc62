"""`load_inline`, `build_inline`, `load` and `build` as `tvm_ffi.cpp` has them."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tvm_ffi
from tvm_ffi import libinfo

from hotjit import _core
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

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from hotjit._errors import CompileError

__all__ = ["build", "build_inline", "build_many", "install", "load", "load_inline"]

_Strings = Sequence[str] | str | None


@functools.cache
def _installation() -> tuple[list[str], list[str]]:
    folders = dict.fromkeys([libinfo.find_include_path(), libinfo.find_dlpack_include_path()])
    return list(folders), [libinfo.find_libtvm_ffi()]


def _dialect(output: str | None, has_implicit_headers: bool) -> Dialect:
    include_paths, libraries = _installation()
    return Dialect(
        name="tvm_ffi",
        identity=tvm_ffi.__version__,
        include_paths=include_paths,
        libraries=libraries,
        main_headers=MAIN_HEADERS["tvm_ffi"],
        has_implicit_headers=has_implicit_headers,
        output="object" if output and Path(output).suffix.lower() in (".o", ".obj") else "library",
    )


def _installed_dialect() -> Dialect:
    return _dialect(None, has_implicit_headers=True)


def _gpu_choice(backend: str | None) -> tuple[str | None, list[str]]:
    """The back end, if it is known, and the targets that TVM FFI's variable names."""
    backend = backend or os.environ.get("TVM_FFI_GPU_BACKEND", "").lower() or None
    if backend == "sycl":
        raise NotImplementedError("hotjit has no SYCL back end")
    version = getattr(sys.modules.get("torch"), "version", None)
    if backend is None and getattr(version, "hip", None):
        backend = "hip"
    variable = "TVM_FFI_ROCM_ARCH_LIST" if backend == "hip" else "TVM_FFI_CUDA_ARCH_LIST"
    return backend, [os.environ.get(variable, "")]


def _options(
    arguments: dict[str, Any], dialect: Dialect, with_gpu: bool, **sources: list[str]
) -> dict[str, object]:
    flags = {
        name: ["-std=c++20", "-O2", *strings(name, arguments[name])]
        for name in ("extra_cflags", "extra_cuda_cflags")
    }
    dialect.is_saved = arguments["build_directory"] is not None
    backend, dialect.targets = _gpu_choice(arguments["backend"]) if with_gpu else (None, [])
    return dialect_options(
        dialect,
        name=arguments["name"],
        extra_ldflags=sources.pop("objects", [])
        + strings("extra_ldflags", arguments["extra_ldflags"]),
        extra_include_paths=arguments["extra_include_paths"],
        backend=backend,
        **flags,
        **sources,
    )


def _literal(data: bytes) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'


def _embed(name: str, cubin: bytes) -> str:
    if not f"_{name}".isidentifier():
        raise ValueError(f"{name!r} in embed_cubin is not a name")
    start = f"__tvm_ffi__cubin_{name}"
    lines = [".pushsection .rodata", ".balign 16"]
    for symbol, data in ((start, cubin), (f"{start}_end", b"\0")):
        lines += [f".globl {symbol}", f".hidden {symbol}", f"{symbol}: .ascii {_literal(data)}"]
    return 'asm(R"(' + "\n".join([*lines, ".popsection"]) + ')");'


def _inline_options(arguments: dict[str, Any]) -> dict[str, object]:
    functions = arguments["functions"]
    if not isinstance(functions, Mapping):
        functions = dict.fromkeys(strings("functions", functions), "")
    lines = []
    for name, doc in functions.items():
        checked_name("functions", name)
        lines.append(f"TVM_FFI_DLL_EXPORT_TYPED_FUNC({name}, {name});")
        if doc:
            lines.append(f"TVM_FFI_DLL_EXPORT_TYPED_FUNC_DOC({name}, {_literal(doc.encode())});")
    lines += [
        _embed(name, cubin) for name, cubin in sorted((arguments["embed_cubin"] or {}).items())
    ]
    dialect = _dialect(arguments.get("output"), has_implicit_headers=True)
    dialect.epilogue = "\n".join(lines)
    cpp, cuda = (strings(name, arguments[name]) for name in ("cpp_sources", "cuda_sources"))
    return _options(arguments, dialect, any(cuda), cpp_sources=cpp, cuda_sources=cuda)


def _file_options(arguments: dict[str, Any]) -> dict[str, object]:
    paths = [
        path
        for name in ("sources", "cpp_files", "cuda_files")
        for path in strings(name, arguments[name])
    ]
    objects = [path for path in paths if path.endswith((".o", ".obj"))]
    files = [path for path in paths if path not in objects]
    dialect = _dialect(arguments.get("output"), has_implicit_headers=False)
    # A link of objects alone still needs a source.
    cpp = [" "] if objects and not files else []
    with_gpu = any(path.endswith((".cu", ".cuh")) for path in files)
    return _options(arguments, dialect, with_gpu, files=files, objects=objects, cpp_sources=cpp)


def _place(arguments: dict[str, Any], path: str) -> str:
    directory, output = arguments["build_directory"], arguments.get("output")
    if directory is None and output is None:
        return path
    if directory is None:
        cache = Path(os.environ.get("TVM_FFI_CACHE_DIR", "~/.cache/tvm-ffi")).expanduser()
        directory = cache / f"{arguments['name']}_{Path(path).stem}"
    return copy_out(path, Path(directory) / Path(output or f"{arguments['name']}.so").name)


def _load(arguments: dict[str, Any], options: dict[str, object]) -> tvm_ffi.Module:
    # hotjit loads the library first, because it knows where the GPU runtime is. TVM FFI is then
    # given the path in the cache and not the copy: dlopen would ignore new content at an old path.
    try:
        path = _core.compile(options).info.path
    except RuntimeError as error:
        if _core.is_load_error(error):
            error.args = (explain_load(error),)
        raise
    _place(arguments, path)
    return tvm_ffi.load_module(path)


def build_inline(
    name: str,
    *,
    cpp_sources: _Strings = None,
    cuda_sources: _Strings = None,
    functions: Mapping[str, str] | _Strings = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[str] | None = None,
    build_directory: str | None = None,
    embed_cubin: Mapping[str, bytes] | None = None,
    backend: str | None = None,
    output: str | None = None,
) -> str:
    """Build a module from strings, as `tvm_ffi.cpp.build_inline` does."""
    arguments = dict(locals())
    return _place(arguments, _core.build(_inline_options(arguments)).path)


def build_many(
    requests: Iterable[Mapping[str, Any]],
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> list[_core.BuildInfo | CompileError]:
    """As `hotjit.build_many`, for dicts of `build_inline`'s arguments."""
    bound = bind_all(requests, build_inline)
    return build_all(bound, _inline_options, executor, progress, "tvm_ffi", _place)


def load_inline(
    name: str,
    *,
    cpp_sources: _Strings = None,
    cuda_sources: _Strings = None,
    functions: Mapping[str, str] | _Strings = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[str] | None = None,
    build_directory: str | None = None,
    embed_cubin: Mapping[str, bytes] | None = None,
    keep_module_alive: bool = True,
    backend: str | None = None,
) -> tvm_ffi.Module:
    """Build and load a module from strings, as `tvm_ffi.cpp.load_inline` does."""
    arguments = dict(locals())
    return _load(arguments, _inline_options(arguments))


def build(
    name: str,
    *,
    sources: _Strings = None,
    cpp_files: _Strings = None,
    cuda_files: _Strings = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[str] | None = None,
    build_directory: str | None = None,
    backend: str | None = None,
    output: str | None = None,
) -> str:
    """Build a module from files, as `tvm_ffi.cpp.build` does."""
    arguments = dict(locals())
    return _place(arguments, _core.build(_file_options(arguments)).path)


def load(
    name: str,
    *,
    sources: _Strings = None,
    cpp_files: _Strings = None,
    cuda_files: _Strings = None,
    extra_cflags: Sequence[str] | None = None,
    extra_cuda_cflags: Sequence[str] | None = None,
    extra_ldflags: Sequence[str] | None = None,
    extra_include_paths: Sequence[str] | None = None,
    build_directory: str | None = None,
    keep_module_alive: bool = True,
    backend: str | None = None,
) -> tvm_ffi.Module:
    """Build and load a module from files, as `tvm_ffi.cpp.load` does."""
    arguments = dict(locals())
    return _load(arguments, _file_options(arguments))


def install() -> None:
    """Make the four loaders of `tvm_ffi.cpp` these, for imports from now on."""
    importlib.import_module("tvm_ffi.cpp.extension")
    names = ["build", "build_inline", "load", "load_inline"]
    redirect(sys.modules[__name__], names, "tvm_ffi.cpp", "tvm_ffi.cpp.extension")
