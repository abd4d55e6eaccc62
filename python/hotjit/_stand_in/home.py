"""The environment of `hotjit exec`, in which a build finds hotjit as its compilers."""

import contextlib
import hashlib
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from hotjit import _core
from hotjit._stand_in import real

# Variables by which builds are told of an nvcc that is not in CUDA_HOME.
_NVCC_VARIABLES = ("PYTORCH_NVCC", "FLASHINFER_NVCC", "CUDACXX")


def _script(tool: str) -> str:
    # With -I, neither the build's PYTHONPATH nor its working directory can hide a module.
    code = (
        f"import sys; sys.path.append({str(Path(_core.__file__).parents[1])!a}); "
        f"from hotjit._stand_in.main import main; sys.exit(main({tool!r}, sys.argv[1:]))"
    )
    return f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", "-c", code])} "$@"\n'


def _entries(folders: Iterable[str], into: str) -> dict[str, str]:
    """The links that join `folders` into one. The first to have a name keeps it."""
    return {
        os.path.join(into, name): os.path.join(folder, name)
        for folder in reversed([folder for folder in folders if os.path.isdir(folder)])
        for name in sorted(os.listdir(folder))
    }


def _toolkit_links(toolkit: _core.ToolkitInfo) -> dict[str, str]:
    links = _entries([toolkit.root], "")
    for name in ("bin", "include", "lib", "lib64"):
        links.pop(name, None)
    links |= _entries([f"{toolkit.root}/bin"], "bin")
    links |= _entries(toolkit.include_directories, "include")
    libraries = _entries(toolkit.library_directories, "lib64")
    # NVIDIA's wheels lack the names without a version, which -lcudart looks for.
    unversioned = {
        name[: name.index(".so.") + 3]: to for name, to in libraries.items() if ".so." in name
    }
    return unversioned | links | libraries | {"lib": "lib64"}


def _parent_of_homes() -> Path:
    """It holds programs, so it is in the cache only if modules may be."""
    with contextlib.suppress(OSError, RuntimeError):
        cache = _core.Cache()
        folder = Path(cache.directory, "stand-ins").absolute()
        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not cache.find_fault():
            folder.mkdir(0o755, exist_ok=True)
            if folder.stat().st_uid == os.geteuid() and os.access(folder, os.W_OK):
                return folder
    return Path(tempfile.mkdtemp(prefix="hotjit-stand-ins-"))


def _make_home(scripts: dict[str, str], links: dict[str, str]) -> Path:
    """Its path stays the same, or ninja would see new commands and rebuild everything."""
    digest = hashlib.sha256(ascii((scripts, links)).encode()).hexdigest()[:16]
    home = _parent_of_homes() / digest
    if home.exists():
        return home
    draft = Path(tempfile.mkdtemp(dir=home.parent))
    for name, text in (scripts | {f"bin/{real.MARK}": ""}).items():
        (draft / name).parent.mkdir(exist_ok=True)
        (draft / name).write_bytes(os.fsencode(text))
        (draft / name).chmod(0o755)
    for name, target in links.items():
        if name not in scripts:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).symlink_to(target)
    draft.chmod(0o755)
    try:
        draft.rename(home)
    except OSError:
        shutil.rmtree(draft)
        if not home.exists():  # or else another process was quicker
            raise
    return home


def variables() -> dict[str, str]:
    named = [os.environ[name] for name in _NVCC_VARIABLES if name in os.environ]
    nvcc = real.find("nvcc", [*named, *real.nvccs_of_variables()])
    cxx = real.find("c++")
    toolkit = real.choose_toolkit(nvcc)
    scripts = {"bin/c++": _script("c++"), "bin/g++": _script("c++")}
    if not toolkit.problem:
        scripts["bin/nvcc"] = _script("nvcc")
    home = _make_home(scripts, {} if toolkit.problem else _toolkit_links(toolkit))
    result = {
        "PATH": os.pathsep.join([f"{home}/bin", *os.get_exec_path()]),
        real.VARIABLES["c++"]: cxx or "",
        real.VARIABLES["nvcc"]: nvcc or "",
    }
    program, *flags = shlex.split(os.environ.get("CXX", "")) or [""]
    if not program or real.is_usual_gcc(program):
        result["CXX"] = " ".join([f"{home}/bin/c++", *map(shlex.quote, flags)])
    if not toolkit.problem:
        result |= {"CUDA_HOME": str(home), "CUDA_PATH": str(home), "HOTJIT_CUDA_HOME": toolkit.root}
        result |= {name: f"{home}/bin/nvcc" for name in _NVCC_VARIABLES if name in os.environ}
    return result
