"""These tests use the wheel that `./dev wheel` left in dist/, as someone would who has no tools."""

import sys
import zipfile
from pathlib import Path

import pytest
from support import toolkit
from support.docs import ROOT


@pytest.fixture(scope="session")
def wheel():
    found = list(ROOT.glob("dist/hotjit-*-cp{}{}-*.whl".format(*sys.version_info)))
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
    """A new virtual environment that holds the wheel with one CUDA extra, and nothing else."""
    folder = tmp_path_factory.mktemp("a new environment")
    toolkit.run(sys.executable, "-m", "venv", "--without-pip", folder)
    uv = Path(sys.executable).with_name("uv")
    toolkit.run(uv, "pip", "install", "--python", folder / "bin/python", f"{wheel}[cu{cuda_major}]")
    return folder


@pytest.fixture(scope="session")
def packages(environment):
    return next(environment.glob("lib/python*/site-packages"))
