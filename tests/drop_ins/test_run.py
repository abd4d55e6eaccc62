"""`hotjit run`, in the processes that a program starts."""

import sys

import pytest
from support.processes import run

SHOW = "import tvm_ffi.cpp; print(tvm_ffi.cpp.load.__module__, flush=True)"


def run_script(tmp_path, text, **environment):
    (tmp_path / "script.py").write_text(text)
    return run([sys.executable, "-m", "hotjit", "run", tmp_path / "script.py"], **environment)


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_a_child_of_multiprocessing_is_redirected(tmp_path, method):
    script = f"""
import multiprocessing
def show():
    {SHOW}
if __name__ == "__main__":
    multiprocessing.get_context({method!r}).Process(target=show).start()"""
    assert run_script(tmp_path, script)[0] == "hotjit.tvm_ffi"


def test_a_subprocess_is_redirected_and_keeps_its_own_sitecustomize(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("OWNER = 'mine'")
    child = f"import sitecustomize; print(sitecustomize.OWNER); {SHOW}"
    script = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    assert run_script(tmp_path, script, PYTHONPATH=tmp_path / "site")[0] == "mine\nhotjit.tvm_ffi"


def test_a_python_without_hotjit_keeps_its_loader(tmp_path):
    run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "other"])
    (tmp_path / "tvm_ffi").mkdir()
    (tmp_path / "tvm_ffi/cpp.py").write_text("def load(): pass")
    command = [str(tmp_path / "other/bin/python"), "-c", SHOW]
    script = f"import subprocess; subprocess.run({command}, cwd={str(tmp_path)!r})"
    assert run_script(tmp_path, script) == ("tvm_ffi.cpp", "")


def test_a_program_may_import_the_drop_in_first(tmp_path):
    assert run_script(tmp_path, f"import hotjit.tvm_ffi; {SHOW}")[0] == "hotjit.tvm_ffi"
