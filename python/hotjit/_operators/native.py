"""A module's function, template, kernel or tuned function, behind one interface."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hotjit import _core
from hotjit._autotune.tuned import Arguments, Ask, Tuned
from hotjit._loaded import Loaded
from hotjit._module import Kernel, callable_of, check_launch, configure_launch
from hotjit._operators.outline import Values, outline_of
from hotjit._templates import name_instantiation


@dataclass
class Choice:
    function: _core.Function
    launcher: Any  # what a kernel's `configure` gave, or None
    label: str  # tells it from the function's other choices
    is_final: bool = True


class Native:
    def __init__(self, function: Any, launch: Callable[[Arguments], Any] | None) -> None:
        self._tuned = function if isinstance(function, Tuned) else None
        core = callable_of(self._tuned._recipe[0] if self._tuned else function)
        if core is None:
            raise TypeError(f"expected a function or a kernel of a module, got {function!r}")
        if self._tuned and launch is not None:
            raise TypeError(f"{core.name} is tuned, so autotune has its launch=")
        if not self._tuned:
            check_launch(core.name, core.is_kernel, launch)
        self._launch = launch
        self._loaded: Loaded = core.module
        self._template = self._loaded.template(core.name)
        self._functions: dict[tuple[str, ...], _core.Function] = {}
        self.name = core.name
        source = self._template or self._function(core.name).export
        self.outline = outline_of(source, self._tuned._tuned_names if self._tuned else ())
        self.is_generic = bool(self._template or self._tuned)
        self.is_fixed = not self.is_generic and launch is None
        # Those that a choice always depends on, beyond their dtypes and ranks.
        self.deciding_names = {
            each.name for each in self.outline.parameters if each.is_keyword_only
        }
        if self._tuned and not callable(self._tuned._key):
            self.deciding_names.update(self._tuned._key)

    def _function(self, name: str, *macros: str) -> _core.Function:
        key = name, *macros
        if key not in self._functions:
            self._functions[key] = self._loaded.function(name, macros)
        return self._functions[key]

    def _keywords(self, values: Values) -> Arguments:
        """As a direct call would pass them, which has no None for "the default"."""
        return {
            each.name: value
            for each, value in self.outline.pair(values)
            if value is not None or each.default is not None or each.is_hidden
        }

    def example(self, values: Values) -> _core.Export:
        """Return a function with the results that a call has. Its tensors may be placeholders."""
        if self._tuned:
            name, macros = self._tuned._first_that_builds(self._keywords(values))
            return self._function(name, *macros).export
        if self._template is None:
            return self._function(self.name).export
        return self._function(name_instantiation(self._template, (), self._keywords(values))).export

    def choose(self, values: Values, ask: Ask, get_real: Callable[[], Values] | None) -> Choice:
        """The tensors may be placeholders. `get_real` gives values to tune with, if it can."""
        keywords = self._keywords(values)
        macros: list[str] = []
        launch, name, is_final = None, self.name, True
        if self._tuned:
            real = None if get_real is None else lambda: self._keywords(get_real())
            name, macros, launch, is_final = self._tuned._settle(keywords, ask, real)
        elif self._template:
            name = name_instantiation(self._template, (), keywords)
        if self._launch:
            launch = ask(self._launch, self._loaded.defaults(self.name) | keywords)
        function = self._function(name, *macros)
        launcher = configure_launch(Kernel(function), launch) if function.is_kernel else None
        return Choice(function, launcher, repr((name, macros, launch)), is_final)
