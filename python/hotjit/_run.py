"""`hotjit run` and `hotjit exec`: unedited programs, whose builds hotjit does."""

import os
import runpy
import signal
import sys
from collections.abc import Sequence

from hotjit._startup import sitecustomize


def _redirect_children() -> None:
    folders = [os.path.dirname(sitecustomize.__file__), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))


def execute(command: Sequence[str]) -> int:
    from hotjit._stand_in import home

    words = list(command[1:] if command[:1] == ["--"] else command)
    if not words:
        raise ValueError("exec needs a command")
    os.environ.update(home.variables())
    _redirect_children()
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(words[0], words)
    except OSError as error:
        print(f"hotjit: error: cannot run {words[0]!r}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126


def run(script: str, arguments: Sequence[str]) -> None:
    if not os.path.exists(script):
        sys.exit(f"hotjit: error: there is no script {script!r}")
    sitecustomize.redirect_on_import()
    _redirect_children()
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    runpy.run_path(script, run_name="__main__")
