"""Calls the user's `out` and `backward`, and knows which of their arguments they read."""

from __future__ import annotations

import dis
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any


def _mentioned(function: FunctionType) -> set[str]:
    names = set(function.__code__.co_cellvars)
    for instruction in dis.get_instructions(function):
        if "FAST" in instruction.opname:
            value = instruction.argval
            names.update(value if isinstance(value, tuple) else [value])
    return names


class Hook:
    def __init__(self, role: str, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"{role} must be a function, got {function!r}")
        self.function = function
        self._most = sys.maxsize
        self._keywords: set[str] | None = set()  # None for any
        self._unread: set[int] = set()
        self._last_read = sys.maxsize
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except ValueError:  # a built-in function, such as torch.empty_like
            return
        kinds = [each.kind for each in parameters]
        if inspect.Parameter.VAR_POSITIONAL not in kinds:
            self._most = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
        is_open = inspect.Parameter.VAR_KEYWORD in kinds
        self._keywords = None if is_open else {each.name for each in parameters}
        if isinstance(function, FunctionType) and "locals" not in function.__code__.co_names:
            code, mentioned = function.__code__, _mentioned(function)
            names = code.co_varnames[: code.co_argcount]
            self._unread = {index for index, name in enumerate(names) if name not in mentioned}
            rest = code.co_argcount + code.co_kwonlyargcount
            if code.co_flags & inspect.CO_VARARGS and code.co_varnames[rest] not in mentioned:
                self._last_read = code.co_argcount - 1

    def reads(self, position: int) -> bool:
        return (
            position < self._most and position <= self._last_read and position not in self._unread
        )

    def call(self, args: Sequence[Any], kwargs: Mapping[str, Any], needed: int) -> Any:
        """It need not take the keywords, nor more than the first `needed` arguments."""
        known = kwargs.keys() if self._keywords is None else kwargs.keys() & self._keywords
        args = args[: max(needed, self._most)]
        return self.function(*args, **{name: kwargs[name] for name in known})
