"""The entry points. They put their arguments into shape, and leave the rest to C++."""

from __future__ import annotations

import os

from hotjit import _core
from hotjit._loaded import Loaded, package_directories
from hotjit._module import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypeAlias

    Path: TypeAlias = "str | os.PathLike[str]"
    Strings: TypeAlias = "str | Iterable[str] | None"
    Paths: TypeAlias = "Path | Iterable[Path] | None"
    Functions: TypeAlias = "str | Iterable[str] | Mapping[str, str] | None"

_SOURCES = ("cpp_sources", "cuda_sources")
_OPTION_TYPES = _core.option_types()


def _text(argument: str, value: object) -> str | bytes:
    if isinstance(value, (str, bytes)):
        return value
    if not isinstance(value, os.PathLike):
        raise TypeError(f"{argument} takes strings, got {type(value).__name__}")
    if argument in _SOURCES:
        raise TypeError(f"{argument} takes source text; to compile files, use hotjit.load")
    return os.fsdecode(value)


def texts(argument: str, value: Any) -> list[str | bytes]:
    if value is None:
        return []
    if isinstance(value, (str, bytes)) or not hasattr(value, "__iter__"):
        value = [value]
    # A set's order differs from one process to the next, and so would the key.
    items = sorted(value) if isinstance(value, (set, frozenset)) else value
    return [_text(argument, item) for item in items]


def make_options(arguments: dict[str, Any]) -> dict[str, object]:
    """Convert each argument that is named like a field of hotjit::CompileOptions to its type."""
    options: dict[str, object] = {}
    for name, value in arguments.items():
        kind = _OPTION_TYPES.get(name)
        if kind is list and value is not None:
            options[name] = texts(name, value)
        elif kind is str:
            options[name] = "" if value is None else _text(name, value)
        elif kind is bool:
            options[name] = bool(value)
    options["infer_functions"] = arguments.get("functions") is None
    options["package_directories"] = package_directories()
    return options


def _load(arguments: dict[str, Any]) -> Module:
    functions, release_gil = arguments["functions"], arguments["release_gil"]
    docs = dict(functions) if hasattr(functions, "keys") else {}
    if not isinstance(release_gil, bool):
        release_gil = [os.fsdecode(name) for name in texts("release_gil", release_gil)]
    return Module(Loaded(make_options(arguments), docs, release_gil))


def load_inline(
    cpp_sources: Strings = None,
    cuda_sources: Strings = None,
    *,
    name: str | None = None,
    functions: Functions = None,
    extra_cflags: Strings = None,
    extra_cuda_cflags: Strings = None,
    extra_ldflags: Paths = None,
    extra_include_paths: Paths = None,
    build_directory: Path | None = None,
    backend: str | None = None,
    arch: Strings = None,
    device_compiler: str = "auto",
    follow_stream: bool = True,
    verbose: bool = False,
    release_gil: bool | Strings = False,
    lazy_kernels: bool = False,
    check_bounds: bool = False,
    prebuilt: Path | None = None,
) -> Module:
    """Compile source strings, or find them in the cache, and load them.

    Args:
        cpp_sources: C++ text. A list is joined into one translation unit.
        cuda_sources: CUDA or HIP text, likewise. Kernels and host functions may be mixed.
        name: A label for listings.
        functions: The names to export, or a mapping from name to docstring. By default, every
            non-static function, kernel and template at global scope that can be bound.
        extra_cflags: Flags for `cpp_sources`, as for g++.
        extra_cuda_cflags: Flags for `cuda_sources`, as for nvcc or hipcc.
        extra_ldflags: Flags, objects and libraries for the link.
        extra_include_paths: Folders to search for headers.
        build_directory: A folder that also receives the generated sources and the library.
        backend: "cuda" or "hip". By default it follows from `arch` or the GPU.
        arch: Targets such as "sm_90" or "gfx942". By default the flags', then HOTJIT_ARCH, then
            those of the visible GPUs.
        device_compiler: "auto", "nvrtc", "hiprtc" or "clang". A named compiler never falls back.
        follow_stream: Whether stream 0 inside the module means the caller's stream.
        verbose: Print the compilers' warnings, and the hit or the build's stage times, to stderr.
        release_gil: The functions that run without the GIL, or True for all.
        lazy_kernels: Compile each CUDA kernel's device code when it is first used.
        check_bounds: Report an index outside a `hotjit::Accessor`.
        prebuilt: A file from `save_module`, to load if it was built from the same content, flags
            and exports, and covers the targets.

    Raises:
        CompileError: The build failed.
    """
    return _load(locals())


def build_inline(
    cpp_sources: Strings = None,
    cuda_sources: Strings = None,
    *,
    name: str | None = None,
    functions: Functions = None,
    extra_cflags: Strings = None,
    extra_cuda_cflags: Strings = None,
    extra_ldflags: Paths = None,
    extra_include_paths: Paths = None,
    build_directory: Path | None = None,
    backend: str | None = None,
    arch: Strings = None,
    device_compiler: str = "auto",
    follow_stream: bool = True,
    verbose: bool = False,
    lazy_kernels: bool = False,
    check_bounds: bool = False,
) -> _core.BuildInfo:
    """Compile into the cache and load nothing. The arguments are those of `load_inline`.

    It compiles all kernels even with `lazy_kernels`, and a lazy load then uses the result.
    """
    return _core.build(make_options(locals()))


def load(
    files: Paths,
    *,
    name: str | None = None,
    functions: Functions = None,
    extra_cflags: Strings = None,
    extra_cuda_cflags: Strings = None,
    extra_ldflags: Paths = None,
    extra_include_paths: Paths = None,
    build_directory: Path | None = None,
    backend: str | None = None,
    arch: Strings = None,
    device_compiler: str = "auto",
    follow_stream: bool = True,
    verbose: bool = False,
    release_gil: bool | Strings = False,
    lazy_kernels: bool = False,
    check_bounds: bool = False,
    prebuilt: Path | None = None,
) -> Module:
    """As `load_inline`, from .c, .cc, .cpp, .cxx, .cu and .hip files: a translation unit each."""
    return _load(locals())
