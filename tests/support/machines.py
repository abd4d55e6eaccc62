"""Stands in for other machines: caches, installations and executors of their own."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import Executor, Future
from pathlib import Path

from support.cache import entries


def forget(info):
    """Remove an entry, as if another machine had built it."""
    Path(info.path).unlink()


def cache_with_preludes(folder):
    """A cache with no module, which need not spend seconds on the preludes that the tests have."""
    share_preludes(Path(os.environ["HOTJIT_CACHE_DIR"]), folder)
    return folder


def share_preludes(cache, other):
    for prelude in entries(cache, ".pch"):
        link = other / prelude.relative_to(cache)
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(prelude)


def hiding(folder, then="true"):
    """The start of a command that finds `folder` empty, or as `then` leaves it."""
    script = f'mount -t tmpfs none "$0" && {then} && exec "$@"'
    return ["unshare", "-Urm", "sh", "-c", script, str(folder)]


class NewProcessExecutor(Executor):
    """Runs each call, at once, in a new interpreter."""

    def __init__(self, prefix=(), **environment):
        self.prefix = prefix
        self.environment = {name: str(value) for name, value in environment.items()}
        self.calls = 0

    def submit(self, function, /, *arguments):
        self.calls += 1
        code = (
            "import pickle, sys; function, arguments = pickle.load(sys.stdin.buffer);"
            "sys.stdout.buffer.write(function(*arguments))"
        )
        future = Future()
        future.set_result(
            subprocess.check_output(
                [*self.prefix, sys.executable, "-c", code],
                input=pickle.dumps((function, arguments)),
                env=os.environ | self.environment,
                cwd="/",
            )
        )
        return future
