"""`hotjit run`: an unedited program, with torch's and TVM FFI's loaders redirected."""

import os
import runpy
import sys
from collections.abc import Sequence

from hotjit._startup import sitecustomize


def run(script: str, arguments: Sequence[str]) -> None:
    if not os.path.exists(script):
        sys.exit(f"hotjit: error: there is no script {script!r}")
    sitecustomize.redirect_on_import()
    folders = [os.path.dirname(sitecustomize.__file__), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    sys.argv = [script, *arguments]
    sys.path[0] = os.path.dirname(os.path.realpath(script))
    runpy.run_path(script, run_name="__main__")
