import sys
from collections.abc import Iterable
from types import TracebackType
from typing import NamedTuple

from hotjit import _core


class Diagnostic(NamedTuple):
    """One error. `file` is empty, and `line` is 0, if no place in a source is to blame."""

    file: str
    line: int
    column: int
    message: str


class CompileError(RuntimeError):
    """A build failed. The message starts with the first error, its source line and a caret."""

    __module__ = "hotjit"

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = (), log: str = "") -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)
        self.log = log
        # Colour is added only when the error ends the program and is printed. The message itself
        # stays plain, for programs that read it.
        if sys.excepthook is sys.__excepthook__ and _core.color_for_stderr(message) != message:
            sys.excepthook = _print_in_color


def _print_in_color(
    kind: type[BaseException], error: BaseException, traceback: TracebackType | None
) -> None:
    plain = error.args
    if isinstance(error, CompileError):
        error.args = (_core.color_for_stderr(str(error)),)
    sys.__excepthook__(kind, error, traceback)
    error.args = plain
