"""Trial builds, which neither use nor fill the user's caches."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator

from hotjit._doctor.finding import Finding, pip_install

# What a build or a load may raise when the machine is to blame.
ERRORS = (OSError, RuntimeError, ValueError)

_FIXES = {
    r"headers are missing": "apt-get install g++  # or: dnf install gcc-c++",
    r"version `(GLIBCXX|CXXABI)_": "conda install -c conda-forge libstdcxx-ng",
    r"HOTJIT_(MAX_\w+|JOBS)": "unset {}",
}


@contextlib.contextmanager
def without(*variables: str) -> Iterator[None]:
    saved = {name: os.environ.pop(name) for name in variables if name in os.environ}
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(saved)


@contextlib.contextmanager
def empty_cache() -> Iterator[None]:
    settings = ("HOTJIT_NO_COMPILE", "HOTJIT_REMOTE", "HOTJIT_CACHE_SIZE", "HOTJIT_CACHE_DIR")
    with tempfile.TemporaryDirectory(prefix="doctor-") as directory, without(*settings):
        os.environ["HOTJIT_CACHE_DIR"] = directory
        yield


def failure(name: str, error: Exception, fix: str = "") -> Finding:
    """`fix` serves unless the error names a cause of its own."""
    for pattern, command in _FIXES.items():
        if cause := re.search(pattern, str(error)):
            fix = command.format(cause[0])
    first_lines = "\n".join(str(error).splitlines()[:6])
    fix = fix or pip_install("--force-reinstall", "hotjit")
    return Finding(name, "failed", detail=first_lines, fix=fix)
