"""Whether the cache can keep what is built."""

import os
import shlex
import stat
from pathlib import Path

from hotjit import _core
from hotjit._cache_commands import _size
from hotjit._doctor import trials
from hotjit._doctor.finding import Finding

_MOVE = "export HOTJIT_CACHE_DIR=/a/folder/of/your/own"
_LEAST_FREE_BYTES = 64 << 20


def _has_world_writable_folder(directory: Path) -> bool:
    return any(os.stat(folder).st_mode & stat.S_IWOTH for folder, _, _ in os.walk(directory))


def _is_compiling_forbidden() -> bool:
    try:
        return _core.is_switched_on("HOTJIT_NO_COMPILE")
    except ValueError:
        return False


def _find_problem(cache: _core.Cache) -> tuple[str, str] | None:
    directory = Path(cache.directory)
    nearest = next(path for path in (directory, *directory.parents) if os.path.exists(path))
    if not nearest.is_dir():
        return f"{nearest} is not a folder", _MOVE
    if fault := cache.find_fault():
        is_too_open = _has_world_writable_folder(directory)
        return fault, shlex.join(["chmod", "-R", "o-w", str(directory)]) if is_too_open else _MOVE
    if not os.access(nearest, os.W_OK):
        return f"{nearest} is not writable, so new builds are not kept", _MOVE
    mount = os.statvfs(nearest)
    if mount.f_flag & os.ST_NOEXEC:
        return "it is on a noexec mount, so nothing is loaded from it", _MOVE
    if mount.f_blocks and mount.f_bavail * mount.f_frsize < _LEAST_FREE_BYTES:
        return "its disk is nearly full", "hotjit cache clear"
    return None


def examine() -> Finding:
    directory = ""
    try:
        cache = _core.Cache()
        directory = cache.directory
        if problem := _find_problem(cache):
            return Finding("cache", "problem", path=directory, detail=problem[0], fix=problem[1])
        stats = cache.stats()
    except trials.ERRORS as error:
        # The size is the only setting of the cache whose value can be malformed.
        fix = "export HOTJIT_CACHE_SIZE=10G" if isinstance(error, ValueError) else _MOVE
        return Finding("cache", "problem", path=directory, detail=str(error), fix=fix)
    detail = f"{_size(stats['size'])} of {_size(stats['size_limit'])}, modules: {stats['modules']}"
    if _is_compiling_forbidden():
        detail += "; HOTJIT_NO_COMPILE is set, so a miss is an error"
    return Finding("cache", "ok", path=directory, detail=detail)


def examine_remote() -> Finding:
    try:
        address = _core.describe_remote()
    except ValueError as error:
        culprits = trials.find_culprits(_core.describe_remote, ("HOTJIT_REMOTE_", "AWS_"))
        fix = f"unset {culprits or 'HOTJIT_REMOTE'}"
        return Finding("remote cache", "problem", detail=str(error), fix=fix)
    if not address:
        return Finding("remote cache", "absent", detail="HOTJIT_REMOTE is not set")
    return Finding("remote cache", "ok", path=address, detail="set, but not contacted")
