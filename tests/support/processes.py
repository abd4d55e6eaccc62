import os
import subprocess
import sys
import textwrap
from pathlib import Path


def run_python(code, *arguments, **environment):
    """Run `code` in a new interpreter, and return what it prints."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)} | environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def compilers(parent=None):
    """The pids of a process's living compiler processes."""
    pids = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            pid, name, state, its_parent = stat.read_text().split()[:4]
        except OSError:
            continue
        if (
            name == "(hotjit-compiler)"
            and state != "Z"
            and int(its_parent) == (parent or os.getpid())
        ):
            pids.append(int(pid))
    return pids
