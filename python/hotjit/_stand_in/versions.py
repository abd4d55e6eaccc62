"""Answers the questions by which build systems tell which compiler they have."""

import glob
from collections.abc import Sequence

from hotjit import _core
from hotjit._loaded import package_directories
from hotjit._stand_in import real


def _of_nvcc(words: Sequence[str], nvcc: str | None) -> str | None:
    if not {"-V", "--version"} & set(words):
        return None
    toolkit = real.choose_toolkit(nvcc)
    if nvcc is not None and (toolkit.problem or toolkit.root == real.home_of(nvcc)):
        return None
    if toolkit.problem:
        raise ValueError(toolkit.problem)
    return (
        "nvcc: hotjit, standing in for the NVIDIA (R) Cuda compiler driver\n"
        f"Cuda compilation tools, release {toolkit.version}, V{toolkit.version}.0"
    )


def _of_gcc(words: Sequence[str]) -> str | None:
    if not words or not set(words) <= {"--version", "-v", "-dumpversion", "-dumpfullversion"}:
        return None
    # It is the release whose headers and ABI hotjit's objects have.
    prefix = _core.find_sysroot(package_directories()) or "/usr"
    releases = [name.split(".") for name in glob.glob("[0-9]*", root_dir=f"{prefix}/include/c++")]
    newest = max(releases, key=lambda parts: int(parts[0]), default=["0"])
    version = ".".join([*newest, "0", "0"][:3])
    if words[0].startswith("-dump"):
        return version
    return f"c++ (hotjit, standing in for g++) {version}\nCOLLECT_GCC=g++\ngcc version {version}"


def answer(tool: str, words: Sequence[str], compiler: str | None) -> str | None:
    """None if that is not the question, or the real compiler's answer holds for hotjit too."""
    if tool == "nvcc":
        return _of_nvcc(words, compiler)
    return _of_gcc(words) if compiler is None else None
