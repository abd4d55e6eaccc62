"""The wheel for the Python with no GIL, used from many threads."""

import sys
from pathlib import Path

import pytest
import races
from support import processes, toolkit
from support.docs import ROOT

# `./dev` leaves a wheel here, and a link to its Python.
BUILT = ROOT / "build/wheel/free-threaded"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """That of a new virtual environment with the wheel and NumPy."""
    wheels = list(BUILT.glob("hotjit-*-cp314t-*.whl"))
    assert len(wheels) == 1, "these tests need a wheel for 3.14t: ./dev test tests/install"
    folder = tmp_path_factory.mktemp("free-threaded")
    uv = Path(sys.executable).with_name("uv")
    toolkit.run(uv, "venv", "--python", (BUILT / "python").resolve(), folder)
    toolkit.run(uv, "pip", "install", "--python", folder / "bin/python", *wheels, "numpy")
    return folder / "bin/python"


@pytest.mark.parametrize("race", races.RACES)
def test_threads_get_the_right_results_and_the_gil_stays_off(python, race):
    # PYTHON_GIL=0 would keep the GIL off even if the extension asked for it.
    command = [python, "-W", "error", races.__file__, race]
    output, errors = processes.run(command, PYTHON_GIL=None)
    assert output == "finished"
    assert "Traceback" not in errors  # a daemon thread's would not fail the process
