"""torch's default build folder, from which some projects import their extension themselves."""

import contextlib
import os
import sys
import threading

import torch


def default_folder(name: str) -> str:
    root = os.environ.get("TORCH_EXTENSIONS_DIR")
    if root is not None:
        return os.path.join(root, name)
    # torch's module is slow to import, so it is asked only where its releases differ.
    if torch.version.hip is not None or sys.abiflags:
        from torch.utils.cpp_extension import _get_build_directory

        return str(_get_build_directory(name, False))
    from torch._appdirs import user_cache_dir

    gpu = "cpu" if torch.version.cuda is None else "cu" + torch.version.cuda.replace(".", "")
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    return os.path.join(str(user_cache_dir(appname="torch_extensions")), f"{python}_{gpu}", name)


def _make_ninja_link_again(folder: str, file: str) -> None:
    """Otherwise torch's own loader would take this library for the one that it built there."""
    with contextlib.suppress(FileNotFoundError), open(f"{folder}/.ninja_log", "r+b") as log:
        kept = [line for line in log if os.fsencode(file) not in line.split(b"\t")]
        log.seek(0)
        log.writelines(kept)
        log.truncate()


def link_into_default_folder(name: str, library: str) -> None:
    """A link, since a process that imported a copy would register its types and operators twice."""
    # The caller did not ask for this, so a folder that cannot be written is no error.
    with contextlib.suppress(OSError):
        folder = default_folder(name)
        link = f"{folder}/{name}.so"
        with contextlib.suppress(OSError):
            if os.readlink(link) == library:
                return
        os.makedirs(folder, exist_ok=True)
        _make_ninja_link_again(folder, f"{name}.so")
        scratch = f"{link}.{os.getpid()}.{threading.get_ident()}"
        os.symlink(library, scratch)
        os.replace(scratch, link)
