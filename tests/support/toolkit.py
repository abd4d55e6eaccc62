"""The toolkit whose nvcc is the reference."""

import shutil
import subprocess
from pathlib import Path


def home():
    nvcc = shutil.which("nvcc")
    assert nvcc, "these tests need nvcc on PATH; ./dev test installs it"
    return Path(nvcc).resolve().parent.parent


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
