"""What an operator takes and returns, in terms that both libraries have."""

from __future__ import annotations

import ast
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from hotjit import _core
from hotjit._signatures import keyword_for, python_default

# One for each parameter, hidden ones too.
Values = list[Any]

REQUIRED: Any = object()

_LETTERS = {
    **dict.fromkeys(["tensor", "view", "pointer", "accessor"], "T"),
    **{"integer": "S", "real": "f", "bool": "b", "text": "s", "dtype": "d", "device": "v"},
}
_LISTS = ("vector", "array", "tuple", "lanes")
_LITERALS: dict[str, tuple[type, ...]] = {"S": (int,), "f": (int, float), "b": (bool,), "s": (str,)}
NUMBERS = ("bool", "integer", "real")


@dataclass(frozen=True)
class Parameter:
    """`type` is spelled as in python/src/operators/torch_stack.h: "?[S" is `SymInt[]?`.

    It may also have an n, for a number whose own type chooses an instantiation.
    """

    name: str
    type: str
    default: Any = REQUIRED  # None leaves it to C++
    is_written: bool = False
    keeps_strides: bool = False
    is_keyword_only: bool = False

    @cached_property
    def holds_tensors(self) -> bool:
        return self.type.endswith("T")

    @property
    def is_hidden(self) -> bool:
        return self.type == "-"


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [map_leaves(function, item) for item in value]
    return None if value is None else function(value)


def leaves_of(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves_of(item)
    elif value is not None:
        yield value


@dataclass(frozen=True)
class Outline:
    name: str
    parameters: tuple[Parameter, ...]
    results: tuple[str, ...]  # each "T", "?T" or, if it is the only one, "[T"

    @cached_property
    def shown(self) -> list[Parameter]:
        return [each for each in self.parameters if not each.is_hidden]

    @cached_property
    def _is_positional(self) -> bool:
        return not any(each.is_hidden or each.is_keyword_only for each in self.parameters)

    def bind(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Values:
        if self._is_positional and len(args) == len(self.parameters) and not kwargs:
            return list(args)
        shown = self.shown
        names = [each.name for each in shown if not each.is_keyword_only]
        if len(args) > len(names):
            raise TypeError(f"{self.name}() takes {len(names)} arguments, got {len(args)}")
        given = dict(zip(names, args, strict=False))
        for name in kwargs:
            if name in given:
                raise TypeError(f"{self.name}() got two values for '{name}'")
            if all(each.name != name for each in shown):
                raise TypeError(f"{self.name}() has no parameter '{name}'")
        given.update(kwargs)
        for each in shown:
            if each.default is REQUIRED and each.name not in given:
                raise TypeError(f"{self.name}() is missing argument '{each.name}'")
        return [given.get(each.name, each.default) for each in self.parameters]

    def unbind(self, values: Values) -> tuple[list[Any], dict[str, Any]]:
        """Return the positional arguments, and the keywords that are not None."""
        if self._is_positional:
            return values, {}
        pairs = [(each, value) for each, value in self.pair(values) if not each.is_hidden]
        return [value for each, value in pairs if not each.is_keyword_only], {
            each.name: value for each, value in pairs if each.is_keyword_only and value is not None
        }

    def pair(self, values: Values) -> Iterator[tuple[Parameter, Any]]:
        return zip(self.parameters, values, strict=True)

    def map_tensors(self, function: Callable[[Any], Any], values: Values) -> Values:
        return [
            map_leaves(function, value) if each.holds_tensors else value
            for each, value in self.pair(values)
        ]

    def tensors(self, values: Values) -> list[tuple[Parameter, Any]]:
        found = []
        for each, value in self.pair(values):
            if each.holds_tensors and value is not None:
                is_list = isinstance(value, (list, tuple))
                found += [(each, leaf) for leaf in leaves_of(value)] if is_list else [(each, value)]
        return found

    def blank(self, values: Values) -> Values:
        """Return them with True for each tensor, so that they keep none alive."""
        return self.map_tensors(lambda _: True, values)

    def with_tensors(self, values: Values, tensors: Iterable[Any]) -> Values:
        remaining = iter(tensors)
        return self.map_tensors(lambda _: next(remaining), values)

    def join_outputs(self, results: Sequence[Any], written: Iterable[Any], values: Values) -> Any:
        """As `join_results`, with the tensors of the written arguments in those arguments' form."""
        remaining = iter(written)
        arguments = [value for each, value in self.pair(values) if each.is_written]
        return self.join_results(results, map_leaves(lambda _: next(remaining), arguments))

    def join_results(self, results: Sequence[Any], written: Sequence[Any] = ()) -> Any:
        """Return None, the only one, or a tuple. A list of results counts as one."""
        parts = [list(results), *written] if self.results == ("[T",) else [*results, *written]
        return tuple(parts) if len(parts) > 1 else parts[0] if parts else None

    def split_results(self, returned: Any) -> list[Any]:
        if self.results in (("T",), ("?T",)):
            return [returned]
        return list(returned) if self.results else []

    def mutating(self, names: Iterable[str]) -> Outline:
        written = {keyword_for(name) for name in names}
        tensors = [each.name for each in self.parameters if each.holds_tensors]
        for name in sorted(written.difference(tensors)):
            listed = ", ".join(tensors) or "none"
            raise ValueError(f"mutates: {self.name}() has no tensor '{name}'; it has {listed}")
        parameters = (
            replace(each, is_written=each.is_written or each.name in written)
            for each in self.parameters
        )
        return replace(self, parameters=tuple(parameters))


def _spell(type: _core.TypeInfo) -> str | None:
    if type.kind in _LETTERS:
        return _LETTERS[type.kind]
    inner = {_spell(each) for each in type.elements}
    if type.kind not in (*_LISTS, "optional") or len(inner) != 1 or None in inner:
        return None
    return ("[" if type.kind in _LISTS else "?") + str(*inner).removeprefix(
        "?" if type.kind == "optional" else ""
    )


def _innermost(type: _core.TypeInfo) -> list[_core.TypeInfo]:
    if type.kind in _LETTERS:
        return [type]
    return [leaf for each in type.elements for leaf in _innermost(each)]


def _literal(cpp: str, letters: str) -> Any:
    """Return REQUIRED if it is no literal that means the same in Python."""
    text = python_default(cpp)
    value: Any = ... if text == "..." else ast.literal_eval(text)
    if type(value) not in _LITERALS.get(letters.removeprefix("?"), ()):
        return None if value is None or cpp == "{}" else REQUIRED
    if type(value) is int and not -(1 << 62) < value < 1 << 63:
        return REQUIRED
    # The digits of `1e-6f` may be those of a double, or of a float that is widened to one.
    is_single = type(value) is float and cpp.endswith("F")
    value = struct.unpack("f", struct.pack("f", value))[0] if is_single else value
    return float(value) if letters.endswith("f") else value


def _parameter(function: str, name: str, default: str, type: _core.TypeInfo) -> Parameter:
    name = keyword_for(name)
    if type.kind == "stream":
        return Parameter(name, "-", None)
    letters = _spell(type)
    leaves = _innermost(type)
    if letters is None or len({(leaf.is_written, leaf.kind == "accessor") for leaf in leaves}) > 1:
        raise TypeError(
            f"{function}() cannot be an operator: parameter '{name}' is a '{type.spelling}'. "
            "Operators take tensors, numbers, strings, dtypes, devices, and lists and optionals"
        )
    value = _literal(default, letters) if default else REQUIRED
    if default and value in (None, REQUIRED) and not letters.startswith("?"):
        letters, value = "?" + letters, None
    return Parameter(name, letters, value, leaves[0].is_written, leaves[0].kind == "accessor")


def result_types(result: _core.TypeInfo) -> list[_core.TypeInfo]:
    return [] if result.kind == "void" else result.elements if result.kind == "tuple" else [result]


def _results(function: str, result: _core.TypeInfo) -> Iterator[str]:
    for type in result_types(result):
        inner = type.elements[0] if type.kind == "optional" else type
        if inner.kind in ("tensor", *NUMBERS):
            yield "?T" if type.kind == "optional" else "T"
        elif result.kind in ("vector", "array") and result.elements[0].kind == "tensor":
            yield "[T"
        else:
            raise TypeError(
                f"{function}() cannot be an operator: it returns a '{result.spelling}'. Operators "
                "return a tensor or a number, a tuple of those, or a list of tensors"
            )


def _template_parameter(parameter: _core.TemplateParameter) -> Parameter:
    letters = {"bool": "b", "float": "f", "double": "f"}.get(parameter.value_type, "i")
    letters = "d" if parameter.is_type else letters
    return Parameter(keyword_for(parameter.name), "?" + letters, None, is_keyword_only=True)


def outline_of(source: _core.Export | _core.TemplateInfo, tuned: Iterable[str] = ()) -> Outline:
    """`tuned` has the template parameters that a call cannot give."""
    declared = source.parameters if isinstance(source, _core.Export) else source.arguments
    parameters = [
        _parameter(source.name, name, default, type)
        for (name, default), type in zip(declared, source.types, strict=True)
    ]
    # A schema has no default in front of an argument that must be given.
    last = max((i for i, each in enumerate(parameters) if each.default is REQUIRED), default=0)
    parameters[:last] = [
        each if each.is_hidden else replace(each, default=REQUIRED) for each in parameters[:last]
    ]
    if isinstance(source, _core.TemplateInfo):
        deductions = source.deductions
        by_tensors = {each.parameter for each in deductions if not each.is_from_number}
        for each in deductions:
            if each.parameter not in by_tensors:
                number = parameters[each.argument]
                parameters[each.argument] = replace(number, type=number.type.replace("f", "n"))
        own = [_template_parameter(each) for each in source.parameters if not each.is_pack]
        parameters += [each for each in own if each.name and each.name not in tuned]
    return Outline(source.name, tuple(parameters), tuple(_results(source.name, source.result)))
