"""What a compiler's command line asks for."""

import dataclasses
import os
import shlex
from pathlib import Path

CPP_SUFFIXES = (".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP")
_LINKED_SUFFIXES = (".o", ".obj", ".a", ".so", ".lo")
# hotjit would compile these as C++17.
_OLD_STANDARDS = ("++98", "++03", "++0x", "++11", "++1y", "++14")
_DEEPEST_FILE = 16


class Unsupported(Exception):
    """hotjit cannot do exactly what the real compiler would."""

    def __init__(self, word: str, reason: str = "hotjit does not do that") -> None:
        super().__init__(f"cannot use '{word}': {reason}")


@dataclasses.dataclass(frozen=True)
class Source:
    path: str
    is_cuda: bool


@dataclasses.dataclass
class Dependencies:
    is_wanted: bool = False
    has_system_headers: bool = True
    has_empty_rules: bool = False
    file: str | None = None
    targets: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass
class Command:
    sources: list[Source] = dataclasses.field(default_factory=list)
    only_compiles: bool = False
    output: str | None = None
    dependencies: Dependencies = dataclasses.field(default_factory=Dependencies)
    # Each is a flag, "-I" or "-isystem", and its folder.
    search_paths: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    cpp_flags: list[str] = dataclasses.field(default_factory=list)
    cuda_flags: list[str] = dataclasses.field(default_factory=list)
    # As g++ takes them, in order. A source stands for its object.
    link: list[str | Source] = dataclasses.field(default_factory=list)
    # These are nvcc's.
    nvcc_link: list[str | Source] = dataclasses.field(default_factory=list)
    cuda_runtime: str | None = None
    threads: int = 1

    def add_input(self, path: str, language: str | None, suffixes: dict[str, bool]) -> None:
        """`suffixes` says of each source's suffix whether it is CUDA's."""
        suffix = os.path.splitext(path)[1]
        if language is None and (suffix in _LINKED_SUFFIXES or ".so." in os.path.basename(path)):
            self.link.append(path)
            return
        if path == "-" or (language is None and suffix not in suffixes):
            raise Unsupported(path, "hotjit compiles only C++ and CUDA files")
        source = Source(path, suffixes[suffix] if language is None else language == "cu")
        self.sources.append(source)
        self.link.append(source)

    def check(self) -> None:
        for flag in self.cpp_flags:
            if flag.startswith(("-std=", "--std=")) and flag.endswith(_OLD_STANDARDS):
                raise Unsupported(flag, "hotjit needs C++17 or later")
        if len(self.sources) > 1 and self.only_compiles and self.output is not None:
            raise Unsupported("-o", "with -c, it takes one source")
        if len(self.sources) > 1 and self.dependencies.is_wanted:
            raise Unsupported("-MD", "hotjit takes it with one source")
        has_input = any(isinstance(item, Source) or item[:1] != "-" for item in self.link)
        if not (self.sources if self.only_compiles else has_input):
            raise ValueError("no input files")


def read_words(path: str, depth: int) -> list[str]:
    if depth == _DEEPEST_FILE:
        raise ValueError(f"the response file '{path}' names itself")
    text = Path(path).read_text("utf-8-sig", "surrogateescape")
    try:
        return shlex.split(text)
    except ValueError as error:
        raise ValueError(f"cannot read the response file '{path}': {error}") from None
