import contextlib
import os
import pty
import subprocess
import sys
import textwrap
import time
from pathlib import Path

# With these flags, the compiler never finishes this source.
ENDLESS = """
constexpr long spin() { long n = 0; for (long i = 0; i < 4'000'000'000; ++i) n ^= i; return n; }
constexpr long value = spin();"""
ENDLESS_FLAGS = "-fconstexpr-steps=4000000000"


@contextlib.contextmanager
def started(command, **environment):
    """A process with piped streams that is killed at the end. A variable set to None is unset."""
    variables = os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent)} | environment
    with subprocess.Popen(
        list(map(str, command)),
        env={name: str(value) for name, value in variables.items() if value is not None},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def python(code, *arguments):
    return [sys.executable, "-c", textwrap.dedent(code), *arguments]


def run(command, status=0, **environment):
    """Return what `command` prints, and what it prints to stderr."""
    with started(command, **environment) as process:
        output, errors = process.communicate(timeout=120)
    assert process.returncode == status, output + errors
    return output.strip(), errors


def run_on_terminal(command, status=0, **environment):
    """Return what `command` prints to stderr, when that is a terminal."""
    variables = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | environment
    screen, terminal = pty.openpty()
    variables = {name: str(value) for name, value in variables.items()}
    with subprocess.Popen(command, stderr=terminal, env=variables) as process:
        os.close(terminal)
        shown = b""
        # Reading fails once the other side has closed.
        with open(screen, "rb", buffering=0) as output, contextlib.suppress(OSError):
            while chunk := output.read(4096):
                shown += chunk
    assert process.returncode == status, shown
    return shown.decode()


def run_python(code, *arguments, **environment):
    """Run `code` in a new interpreter, and return what it prints."""
    return run(python(code, *arguments), **environment)[0]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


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
