"""A loaded module's state, which its functions share.

It refers to none of them, because the garbage collector cannot see a cycle through the extension.
"""

from __future__ import annotations

import os
import sys

from hotjit import _core
from hotjit._signatures import literal_defaults, make_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any


def package_directories() -> list[str]:
    return [path for path in sys.path if isinstance(path, str) and path]


def _working_directory() -> str:
    try:
        return os.getcwd()
    except OSError:  # it has been removed, so no path can depend on it
        return ""


class Loaded:
    """It is pickled as its request, so another process builds it or finds it in the cache."""

    def __init__(
        self, options: dict[str, Any], docs: Mapping[str, str], release_gil: bool | list[str]
    ) -> None:
        self._options = options
        self._directory = _working_directory()
        core = _core.compile(options | {"package_directories": package_directories()})
        self._adopt(core, os.fsdecode(options["name"]), docs, release_gil)

    def _adopt(
        self,
        core: _core.JitModule,
        label: str,
        docs: Mapping[str, str],
        release_gil: bool | list[str],
    ) -> None:
        self.core = core
        self.name = label
        self._docs = docs
        self._release_gil = release_gil
        for name in [] if isinstance(release_gil, bool) else release_gil:
            if self.template(name) is None:
                self.core.find(name)

    def settings(self) -> dict[str, Any]:
        """Return what only Python knows of the module, as `_adopt` takes it."""
        return {"label": self.name, "docs": dict(self._docs), "release_gil": self._release_gil}

    def names(self) -> list[str]:
        return self.core.names() + [each.name for each in self.core.templates() if each.is_exported]

    def template(self, name: str) -> _core.TemplateInfo | None:
        exported = (each for each in self.core.templates() if each.is_exported)
        return next((each for each in exported if each.name == name), None)

    def defaults(self, name: str) -> dict[str, Any]:
        """Return those that are literals, of a function's parameters and its template's."""
        template = self.template(name)
        if template is None:
            return literal_defaults(self.core.instantiate(name, []).export.parameters)
        own = [(each.name, each.default_value) for each in template.parameters]
        return literal_defaults(template.arguments + own)

    def function(self, name: str, macros: Sequence[str] = ()) -> _core.Function:
        """Compile it first, if it is a new instantiation or has macros of its own."""
        if macros or "<" in name:
            target = self.core.instantiate(name, list(macros)).export
        else:
            target = self.core.find(name)
        stem = name.partition("<")[0].strip()
        releases_gil = self._release_gil
        if not isinstance(releases_gil, bool):
            releases_gil = not {name, target.name, stem}.isdisjoint(releases_gil)
        text = self._docs.get(target.name) or self._docs.get(stem)
        return make_function(target, text, releases_gil, self)

    def find(self, name: str, macros: Sequence[str] = ()) -> _core.Function | _core.Template:
        template = self.template(name)
        if template is None:
            return self.function(name, macros)
        from hotjit._templates import make_template

        return make_template(
            template, lambda chosen: self.function(chosen, macros), self._docs.get(name), self
        )

    def reduce_functions(self) -> tuple[Any, ...]:
        return _Functions, (self,)

    def __reduce__(self) -> tuple[Any, ...]:
        from hotjit._pickling import portable

        return Loaded, (portable(self._options, self._directory), self._docs, self._release_gil)

    def __deepcopy__(self, memo: object) -> Loaded:
        """Loading it again would give the same library, unless its files have changed."""
        return self


class _Functions:
    """What pickle takes a host function from, as an attribute."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded

    def __getattribute__(self, name: str) -> Callable[..., Any]:
        loaded: Loaded = object.__getattribute__(self, "loaded")
        if name.startswith("__") and name not in loaded.names():
            raise AttributeError(name)
        return loaded.find(name).builtin()
