"""Reads nvcc's command line. Flags for the compilation itself are translated later, in C++."""

import os
import shlex
from collections.abc import Iterator, Sequence

from hotjit import _core
from hotjit._stand_in import gcc_command, real
from hotjit._stand_in.command import CPP_SUFFIXES, Command, Unsupported, read_words

# A module can do without these, and a build system expects their effect.
_NVCC_ONLY = {
    *("keep", "save-temps", "v", "time", "fdevice-time-trace", "noeh", "src-in-ptx", "hls"),
    *("dc", "dlink", "dlto", "lto", "ewp", "keep-device-functions", "aug-hls", "concat"),
    *("cuda", "cubin", "fatbin", "ptx", "ltoir", "optix-ir", "lib", "run", "dryrun", "odir"),
    *("E", "M", "MM", "r"),
}
_SUFFIXES = dict.fromkeys(CPP_SUFFIXES, False) | {".cu": True}
_FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


def _options(given: Sequence[str], depth: int = 0) -> Iterator[tuple[str, str, list[str]]]:
    """Each option's short name, its value and its words. Any other word has no name."""
    words = iter(given)
    for word in words:
        option = _core.read_nvcc_option(word)
        value = next(words, None) if option.takes_next_word else option.value
        if value is None:
            raise ValueError(f"missing argument to '{word}'")
        if option.name == "optf" or word.startswith("@"):
            for path in value.split(",") if option.name else [word[1:]]:
                yield from _options(read_words(path, depth), depth + 1)
        else:
            yield option.name, value, [word, value] if option.takes_next_word else [word]


def _add_for_link(name: str, value: str, command: Command) -> None:
    """Also notes the C++ standard, which hotjit may be unable to honour."""
    items = [item for item in value.split(",") if item]
    if name in ("l", "L"):
        command.link += [f"-{name}{item}" for item in items]
    elif name == "shared":
        command.link.append("-shared")
    elif name == "std":
        command.cpp_flags.append(f"-std={value}")
    elif name == "Xlinker":
        command.link += [f"-Wl,{word}" for word in value.split()]
    elif name == "Xcompiler":
        host = gcc_command.read(
            [value] if value.startswith("-Wl,") else shlex.split(" ".join(items))
        )
        if host.sources or host.output or host.dependencies.is_wanted:
            raise Unsupported(f"-Xcompiler {value}")
        command.cpp_flags += host.cpp_flags
        command.link += host.link


def _take(name: str, value: str, command: Command) -> bool:
    """Return whether the option is about the command, and not about the compilation."""
    dependencies = command.dependencies
    if name == "c":
        command.only_compiles = True
    elif name == "o":
        command.output = value
    elif name in ("MD", "MMD", "MP"):
        gcc_command.add_words([f"-{name}"], command)
    elif name == "MF":
        dependencies.file = value
    elif name == "MT":
        dependencies.targets.append(value)
    elif name in ("I", "isystem"):
        command.search_paths += [(f"-{name}", folder) for folder in value.split(",") if folder]
    elif name == "cudart":
        command.cuda_runtime = value
    elif name == "t":
        command.threads = int(value)
    else:
        return name == "x"
    return True


def read(words: Sequence[str]) -> Command:
    command = Command(cuda_runtime="static")
    before, after = (shlex.split(os.environ.get(name, "")) for name in _FLAG_VARIABLES)
    options = list(_options([*before, *words, *after]))
    if (host := os.environ.get("NVCC_CCBIN")) and all(name != "ccbin" for name, _, _ in options):
        options.append(("ccbin", host, [f"-ccbin={host}"]))
    language = next((value for name, value, _ in reversed(options) if name == "x"), None)
    if language not in (None, "cu", "c++"):
        raise Unsupported(f"-x {language}", "hotjit compiles only C++ and CUDA")
    forwards = any(name.startswith("forward-unknown") for name, _, _ in options)
    for name, value, spelling in options:
        if name in _NVCC_ONLY or (name == "rdc" and value == "true"):
            raise Unsupported(" ".join(spelling))
        if name == "ccbin" and not real.is_usual_gcc(value):
            raise Unsupported(" ".join(spelling), "hotjit stands in for the system's own g++")
        if not name and (spelling[0] == "-" or not spelling[0].startswith("-")):
            command.add_input(spelling[0], language, _SUFFIXES)
            command.nvcc_link.append(command.link[-1])
            continue
        if not name and not forwards:
            raise Unsupported(spelling[0], "hotjit does not know that option")
        if name not in ("x", "MD", "MMD", "MP", "MF", "MT"):
            command.nvcc_link += spelling
        if not _take(name, value, command):
            command.cuda_flags += spelling
            _add_for_link(name or "Xcompiler", value if name else shlex.quote(spelling[0]), command)
    return command
