"""Compiles one source of a command line, and links when there is no real compiler to do it."""

import contextlib
import os
import shlex
import struct
import sys
from collections.abc import Sequence
from pathlib import Path

from hotjit import _core
from hotjit._drop_in import MAIN_HEADERS, Dialect, dialect_options
from hotjit._stand_in import depfile, real
from hotjit._stand_in.command import Command, Source

# By these headers, the folders that a package's precompiled headers read are told from the user's.
_PACKAGE_HEADERS = {
    "torch": ("ATen/ATen.h", "torch/all.h", "Python.h"),
    "tvm_ffi": ("tvm/ffi/c_api.h", "dlpack/dlpack.h"),
}

# A cached object would keep the __DATE__ and __TIME__ of its first build.
_NO_CLOCK = "-Werror=date-time"

SearchPaths = list[tuple[str, str]]


def _stand_in(name: str = "", include_paths: Sequence[str] = (), output: str = "object") -> Dialect:
    return Dialect(
        name=name,
        identity="",
        include_paths=include_paths,
        libraries=[],
        main_headers=MAIN_HEADERS.get(name, []),
        has_implicit_headers=False,
        output=output,
        stands_in=True,
    )


def _names_in(folder: str) -> set[str]:
    return set(os.listdir(folder)) if os.path.isdir(folder) else set()


def _split_off_package(paths: SearchPaths) -> tuple[Dialect, SearchPaths]:
    folders = [folder for _, folder in sorted(paths, key=lambda path: path[0] != "-I")]
    for name, headers in _PACKAGE_HEADERS.items():
        found = [next((f for f in folders if os.path.exists(f"{f}/{h}")), None) for h in headers]
        own = [folder for folder in dict.fromkeys(folders) if folder in found]
        # The package's folders are searched last, which must not change what is found.
        if found[0] is not None and not any(
            _names_in(folder) & _names_in(later)
            for folder in own
            for later in folders[folders.index(folder) :]
            if later not in own
        ):
            dialect = _stand_in(name, [os.path.abspath(folder) for folder in own])
            return dialect, [path for path in paths if path[1] not in own]
    return _stand_in(), paths


def _is_toolkits(folder: str, toolkit: _core.ToolkitInfo) -> bool:
    with contextlib.suppress(OSError):
        return os.path.samefile(f"{folder}/cuda_runtime.h", toolkit.runtime_header)
    return False


def _options(command: Command, source: Source) -> dict[str, object]:
    dialect, paths = _split_off_package(command.search_paths)
    is_nvcc = command.cuda_runtime is not None
    uses_toolkit = is_nvcc
    if is_nvcc or any(os.path.exists(f"{folder}/cuda_runtime.h") for _, folder in paths):
        toolkit = real.choose_toolkit(real.find("nvcc"))
        uses_toolkit |= any(_is_toolkits(folder, toolkit) for _, folder in paths)
        paths = [path for path in paths if not _is_toolkits(path[1], toolkit)]
    searches = [word for path in paths for word in path]
    # These are the real compilers' defaults, where hotjit has others.
    if is_nvcc:
        is_cuda13 = not toolkit.version.startswith("12.")
        dialect.targets = ["7.5+PTX" if is_cuda13 else "5.2+PTX"]
        stubs = f"-static-global-template-stub={str(is_cuda13).lower()}"
        start = ["-x=cu", stubs] if source.is_cuda else ["-Xcompiler=-std=gnu++17"]
        words = [*start, "-O0", *searches, *command.cuda_flags, f"-Xcompiler={_NO_CLOCK}"]
    else:
        words = ["-std=gnu++17", "-O0", *searches, *command.cpp_flags, _NO_CLOCK]
    return dialect_options(
        dialect,
        name=os.path.basename(source.path),
        files=[source.path],
        backend="cuda" if uses_toolkit else None,
        **{"extra_cuda_cflags" if is_nvcc else "extra_cflags": list(map(shlex.quote, words))},
    )


def _read_payload(entry: str) -> bytes:
    """An entry is an ELF file, which ends with its table of sections, and then hotjit's notes."""
    data = Path(entry).read_bytes()
    table, row_size, rows = struct.unpack_from("<Q10xHH", data, 40)
    rows = rows or struct.unpack_from("<Q", data, table + 32)[0]
    return data[: table + rows * row_size]


def _save(info: _core.BuildInfo, output: str, mode: int) -> None:
    sys.stderr.write(info.log)
    payload = _read_payload(info.path)
    # A program may have the old file loaded. But /dev/null must stay.
    if os.path.isfile(output):
        os.unlink(output)
    with open(output, "wb", opener=lambda path, flags: os.open(path, flags, mode)) as file:
        file.write(payload)


def compile_source(command: Command, source: Source, output: str, target: str) -> None:
    """`target` is what the depfile is about."""
    info = _core.build(_options(command, source))
    _save(info, output, 0o666)
    if command.dependencies.is_wanted:
        depfile.write(command, source.path, target, info.headers)


def link(words: Sequence[str], output: str) -> None:
    dialect = _stand_in(output="library" if "-shared" in words else "program")
    # A request needs a source.
    options = dialect_options(
        dialect, name=output, cpp_sources=[" "], extra_ldflags=list(map(shlex.quote, words))
    )
    _save(_core.build(options), output, 0o777)
