"""A hash of the code behind an operator, Python's and C++'s, that is the same in every process."""

from __future__ import annotations

import builtins
import dis
import enum
import functools
import hashlib
import sys
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from hotjit import _libraries
from hotjit._autotune.tuned import Tuned
from hotjit._module import Module, callable_of, core_of

_SCALARS = (type(None), type(...), bool, int, float, complex, str, bytes, range, enum.Enum)
# Their functions count by name.
_LIBRARIES = {"torch", "jax", "jaxlib", "numpy", "hotjit", *sys.stdlib_module_names}
_MOST_VALUES = 20_000
_DEEPEST = 100

# By the first part of its name, for each module of hotjit.torch.
extension_fingerprints: dict[str, str] = {}
# Of the operators that code may reach as `torch.ops.namespace.name`.
named_definitions: dict[str, object] = {}


def extension_fingerprint(function: object) -> str | None:
    module = function.__module__ if isinstance(function, BuiltinFunctionType) else None
    return extension_fingerprints.get((module or "").partition(".")[0])


def _is_library(name: str | None) -> bool:
    return (name or "").partition(".")[0] in _LIBRARIES


def _codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        if isinstance(each, CodeType):
            yield from _codes_in(each)


@functools.lru_cache(1024)
def _operands(code: CodeType, *operations: str) -> set[str]:
    steps = (step for each in _codes_in(code) for step in dis.get_instructions(each))
    return {step.argval for step in steps if step.opname in operations}


class Identity:
    """It follows a function to the variables and the functions that it names.

    Attributes:
        unseen: The objects whose state the hash does not cover.
        unbound: The namespaces that lack a name which a function may use later.
    """

    def __init__(self, *values: object) -> None:
        self.unseen: list[object] = []
        self.unbound: list[object] = []
        self._hash = hashlib.sha256()
        self._order: dict[int, tuple[int, object]] = {}
        # Any of these functions may be handed any of these modules, and take any name from it.
        self._names: set[str] = set()
        self._modules: list[ModuleType] = []
        self._add(values, 0)
        done: set[tuple[int, str]] = set()
        while members := [each for each in self._members() if each[:2] not in done]:
            done.update(each[:2] for each in members)
            self._add(tuple(members), 0)
        self.digest = self._hash.hexdigest()[:16]
        del self._hash, self._order

    def is_same(self, other: Identity) -> bool:
        ours, theirs = (map(id, each.unseen + each.unbound) for each in (self, other))
        return self.digest == other.digest and list(ours) == list(theirs)

    def _members(self) -> Iterator[tuple[int, str, object]]:
        for index, module in enumerate(self._modules):
            members = vars(module).copy()  # another thread may be changing it
            for name in sorted(self._names & members.keys()):
                yield index, name, members[name]
        for name in sorted(named_definitions.copy()):
            if self._names.issuperset(name.split("::")):
                yield -1, name, named_definitions[name]

    def _add(self, value: Any, depth: int) -> None:
        if isinstance(value, _SCALARS):
            return self._hash.update(ascii((value,)).encode())
        # Equal tuples may or may not be one object, so only what can be in a circle is numbered.
        if not isinstance(value, (tuple, frozenset, slice, CodeType)):
            if id(value) in self._order:
                return self._add(self._order[id(value)][0], depth)
            self._order[id(value)] = len(self._order), value
        has_room = depth < _DEEPEST and len(self._order) < _MOST_VALUES
        parts = self._parts_of(value) if has_room else None
        if parts is None:
            self.unseen.append(value)
        self._hash.update(f"{type(value).__name__}(".encode())
        for part in parts or ():
            self._add(part, depth + 1)
        self._hash.update(b")")

    def _parts_of(self, value: Any) -> Iterable[object] | None:
        if isinstance(value, (tuple, list, dict)):
            items = value.items() if isinstance(value, dict) else value
            return list(items) if len(value) < _MOST_VALUES else None
        if isinstance(value, (set, frozenset)):
            is_plain = all(isinstance(each, _SCALARS) for each in value)
            return sorted(map(ascii, value)) if is_plain else None
        if isinstance(value, slice):  # a constant from Python 3.14 on
            return value.start, value.stop, value.step
        if isinstance(value, ModuleType):
            self._modules += [] if _is_library(value.__name__) else [value]
            return [value.__name__]
        if isinstance(value, CodeType):
            self._names.update(value.co_names, (c for c in value.co_consts if type(c) is str))
            return value.co_code, value.co_names, value.co_varnames, value.co_consts
        if isinstance(value, functools.partial):
            return value.func, value.args, value.keywords
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, FunctionType) and not _is_library(value.__globals__.get("__name__")):
            return self._parts_of_function(value)
        return self._parts_of_ours(value) or self._parts_of_named(value)

    def _parts_of_function(self, function: FunctionType) -> Iterable[object]:
        variables = function.__globals__.copy()  # another thread may be changing it
        names = _operands(function.__code__, "LOAD_GLOBAL", "LOAD_NAME")
        if any(name not in variables and name not in vars(builtins) for name in names):
            self.unbound.append(function.__globals__)
        if not all(map(_is_library, _operands(function.__code__, "IMPORT_NAME"))):
            self.unseen.append(function.__code__)
        used = [(name, variables[name]) for name in sorted(names & variables.keys())]
        for cell in function.__closure__ or ():
            try:
                used.append(("", cell.cell_contents))
            except ValueError:
                self.unbound.append(cell)
        return function.__code__, function.__defaults__, function.__kwdefaults__, *used

    @staticmethod
    def _parts_of_ours(value: Any) -> Iterable[object] | None:
        if isinstance(value, Module):
            return [core_of(value).fingerprint()]
        if isinstance(value, Tuned):
            return value._recipe[:-1]
        if core := callable_of(value):
            return core.module.core.fingerprint(), core.name
        if fingerprint := extension_fingerprint(value):
            return fingerprint, value.__module__.partition(".")[2], value.__name__
        # Each operator has this attribute.
        definition: Iterable[object] | None = getattr(value, "__dict__", {}).get(
            "hotjit_definition"
        )
        return definition

    @staticmethod
    def _parts_of_named(value: Any) -> Iterable[object] | None:
        if isinstance(value, (type, FunctionType, BuiltinFunctionType)):
            is_bound = not isinstance(getattr(value, "__self__", None), (ModuleType, type(None)))
            is_known = _is_library(value.__module__) and not is_bound
            is_known = is_known and not getattr(value, "__closure__", None)
            return (value.__module__, value.__qualname__) if is_known else None
        name = _libraries.dtype_name(value)
        return None if name is None else [name]
