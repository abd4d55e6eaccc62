import importlib.util
import shlex
import sys
from dataclasses import dataclass
from typing import Literal


@dataclass
class Finding:
    """One row of the report. "absent" is no fault in itself, and "failed" is for trial builds."""

    name: str
    status: Literal["ok", "absent", "problem", "failed"]
    version: str = ""
    path: str = ""
    detail: str = ""
    fix: str = ""


def pip_install(*words: str) -> str:
    """The command that installs into this environment, whichever one the shell has activated."""
    if importlib.util.find_spec("pip") is None:
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *words])
    return shlex.join([sys.executable, "-m", "pip", "install", *words])
