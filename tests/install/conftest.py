"""These tests use the wheels that `./dev wheel` makes, as someone would who has no tools."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import toolkit
from support.docs import ROOT
from support.machines import hiding


@pytest.fixture(scope="session")
def wheel():
    found = list(ROOT.glob("dist/hotjit-*-cp{}{}-manylinux*.whl".format(*sys.version_info)))
    assert len(found) == 1, "these tests need one wheel for this Python: ./dev test tests/install"
    return found[0]


@pytest.fixture(scope="session")
def names(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return [name for name in archive.namelist() if not name.endswith("/")]


@pytest.fixture(scope="session")
def cuda_major(request):
    return getattr(request, "param", 13)


@pytest.fixture(scope="session")
def environment(wheel, cuda_major, tmp_path_factory):
    """A new virtual environment that holds only the wheel, its sysroot and one CUDA extra."""
    folder = tmp_path_factory.mktemp("a new environment")
    toolkit.run(sys.executable, "-m", "venv", "--without-pip", folder)
    uv = Path(sys.executable).with_name("uv")
    wanted = [f"{wheel}[sysroot,cu{cuda_major}]", "--find-links", wheel.parent]
    # uv would reuse an earlier build that has the same version.
    wanted += ["--refresh-package", "hotjit-sysroot"]
    toolkit.run(uv, "pip", "install", "--python", folder / "bin/python", *wanted)
    return folder


@pytest.fixture(scope="session")
def packages(environment):
    return next(environment.glob("lib/python*/site-packages"))


@pytest.fixture
def no_headers():
    return ["/usr/include", "/usr/lib/gcc"]


@pytest.fixture(scope="session")
def can_hide():
    return subprocess.run([*hiding("/usr/include"), "true"], capture_output=True).returncode == 0


@pytest.fixture
def run_bare(environment, packages, can_hide, tmp_path):
    """Runs a program of the environment, with the folders `hide` empty, and reads its JSON."""

    def run(program, *arguments, hide=(), **variables):
        variables |= {"PATH": "", "HOTJIT_CACHE_DIR": tmp_path / "cache"}
        if hide and not can_hide:
            hide, variables = [], variables | {"HOTJIT_SYSROOT": packages / "hotjit_sysroot"}
        result = subprocess.run(
            [
                *(word for folder in hide for word in hiding(folder)),
                *("env", "-i", *(f"{name}={value}" for name, value in variables.items())),
                *(environment / "bin" / program, *arguments),
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return json.loads(result.stdout)

    return run
