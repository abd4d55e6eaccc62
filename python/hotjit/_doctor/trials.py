"""Trial builds, which neither use nor fill the user's caches."""

import contextlib
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Iterator

from hotjit._doctor.finding import Finding, pip_install

# What a build or a load may raise when the machine is to blame.
ERRORS = (OSError, RuntimeError, ValueError)

_SETTINGS = ("HOTJIT_MAX_", "HOTJIT_JOBS", "HOTJIT_SYSROOT")
_MOST_CULPRITS = 3

# Faults that other processes and the dynamic linker report, and that reach us only as text.
_FIXES = {
    r"(headers|link files) are missing": "apt-get install g++  # or: dnf install gcc-c++, or: "
    + pip_install("hotjit[sysroot]", "--find-links", "FOLDER_OF_THE_WHEELS"),
    r"reinstall hotjit-sysroot": pip_install(
        "--force-reinstall", "--no-index", "hotjit-sysroot", "--find-links", "FOLDER_OF_THE_WHEELS"
    ),
    r"version `(GLIBCXX|CXXABI)_": "conda install -c conda-forge libstdcxx-ng",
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


def find_culprits(attempt: Callable[[], object], prefixes: tuple[str, ...]) -> str | None:
    """The fewest variables with those prefixes without which the failed `attempt` succeeds."""
    variables = sorted(name for name in os.environ if name.startswith(prefixes))
    for count in range(1, _MOST_CULPRITS + 1):
        for suspects in itertools.combinations(variables, count):
            with without(*suspects), contextlib.suppress(*ERRORS):
                attempt()
                return " ".join(suspects)
    return None


def failure(name: str, attempt: Callable[[], object], error: Exception, fix: str = "") -> Finding:
    """Describe how `attempt` failed. `fix` is the advice if no more exact cause is found."""
    for pattern, command in _FIXES.items():
        if re.search(pattern, str(error)):
            fix = command
    if culprits := find_culprits(attempt, _SETTINGS):
        fix = f"unset {culprits}"
    first_lines = "\n".join(str(error).splitlines()[:6])
    fix = fix or pip_install("--force-reinstall", "hotjit")
    return Finding(name, "failed", detail=first_lines, fix=fix)
