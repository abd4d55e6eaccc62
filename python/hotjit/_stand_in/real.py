"""Finds the compiler that hotjit stands in for, and the toolkit that goes with it."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from hotjit import _core
from hotjit._loaded import package_directories

# A folder of stand-ins has a file of this name.
MARK = ".hotjit-stand-ins"
VARIABLES = {"nvcc": "HOTJIT_REAL_NVCC", "c++": "HOTJIT_REAL_CXX"}
# The compilers that have been tried. One may be the user's own script around hotjit.
_TRIED = "HOTJIT_TRIED_COMPILERS"


def _is_ours(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, MARK))


def _search_path() -> list[str]:
    return [folder for folder in os.get_exec_path() if not _is_ours(folder)]


def nvccs_of_variables() -> list[str]:
    homes = (os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH"))
    return [f"{home}/bin/nvcc" for home in homes if home]


def find(tool: str, preferred: Sequence[str] = ()) -> str | None:
    if VARIABLES[tool] in os.environ:
        candidates = [os.environ[VARIABLES[tool]]]
    else:
        names = ["nvcc"] if tool == "nvcc" else ["c++", "g++"]
        candidates = [*preferred, *(f"{folder}/{n}" for n in names for folder in _search_path())]
        candidates += nvccs_of_variables() if tool == "nvcc" else []
    tried = os.environ.get(_TRIED, "").split(os.pathsep)
    for candidate in candidates:
        path = shutil.which(candidate, path=os.pathsep.join(_search_path()))
        if path and path not in tried and not _is_ours(os.path.dirname(os.path.realpath(path))):
            return path
    return None


def is_usual_gcc(program: str) -> bool:
    """Any other may add flags, or have other headers or another target than hotjit uses."""
    given = shutil.which(program)
    search = os.pathsep.join(_search_path())
    usual = filter(None, (shutil.which(name, path=search) for name in ("gcc", "g++", "cc", "c++")))
    return given is not None and (
        _is_ours(os.path.dirname(given)) or any(os.path.samefile(given, path) for path in usual)
    )


def run(path: str, words: Sequence[str]) -> int:
    environment = os.environ | {
        "PATH": os.pathsep.join(_search_path()),
        _TRIED: os.pathsep.join(filter(None, [os.environ.get(_TRIED), path])),
    }
    # Under make, it may inherit the descriptors of a job server.
    status = subprocess.call([path, *words], env=environment, close_fds=False)
    return status if status >= 0 else 128 - status


def home_of(nvcc: str) -> str:
    return os.path.dirname(os.path.dirname(os.path.realpath(nvcc)))


def choose_toolkit(nvcc: str | None) -> _core.ToolkitInfo:
    """The real nvcc's comes first, since their objects may be linked together. It stays chosen."""
    if nvcc is not None and not os.environ.get("HOTJIT_CUDA_HOME"):
        os.environ["HOTJIT_CUDA_HOME"] = home_of(nvcc)
        if not (toolkit := _core.find_cuda_toolkit(package_directories())).problem:
            return toolkit
        del os.environ["HOTJIT_CUDA_HOME"]
    return _core.find_cuda_toolkit(package_directories())
