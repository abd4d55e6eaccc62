"""The toolkits whose nvcc and hipcc are the references."""

import functools
import re
import shutil
import subprocess
from importlib.metadata import distribution
from pathlib import Path


def home():
    nvcc = shutil.which("nvcc")
    assert nvcc, "these tests need nvcc on PATH; ./dev test installs it"
    return _home_of(nvcc)


@functools.cache
def _home_of(nvcc):
    """What is on PATH may be a script that starts the real one, so this asks."""
    plan = subprocess.run([nvcc, "--dryrun", "-E", "any.cu"], capture_output=True, text=True)
    return Path(re.search(r"^#\$ _HERE_=(.*)", plan.stderr, re.MULTILINE)[1]).resolve().parent


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def hip_runtime():
    hipcc = shutil.which("hipcc")
    assert hipcc, "these tests need hipcc on PATH; ./dev test installs it"
    root = Path(hipcc).resolve().parent.parent
    return next(
        path for folder in ("lib", "lib/*-gnu") for path in root.glob(f"{folder}/libamdhip64.so.?")
    )


def gcc_installation(release):
    folders = list(Path(__file__).parents[2].glob(f".tools/gcc{release}/lib/gcc/*/{release}.*"))
    assert folders, f"these tests need the headers of GCC {release}; ./dev test installs them"
    return folders[0]


def cutlass_includes():
    source = Path(distribution("nvidia-cutlass").locate_file("cutlass_library/source"))
    return [source / "include", source / "tools/util/include"]
