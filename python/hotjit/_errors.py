from collections.abc import Iterable
from typing import NamedTuple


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
