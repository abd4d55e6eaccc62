"""What about a call decides which variant is the best for it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from types import CodeType
from typing import Any

from hotjit import _core, _libraries
from hotjit._templates import spell_number

_SCALARS = frozenset({int, float, bool, str, bytes, type(None)})


def _inside(value: Any) -> Iterable[Any] | None:
    if isinstance(value, (list, tuple)):
        return value
    fields = _libraries.fields_of(value)
    return None if fields is None else [fields[name] for name in sorted(fields, key=str)]


def tensor_kinds(values: Iterable[Any]) -> list[tuple[str, str]]:
    """Return the dtype and the device of each tensor, however deep it is in lists and structs."""
    kinds = []
    for value in values:
        if type(value) in _SCALARS:
            continue
        tensor = _core.describe_tensor(value)
        kinds += [tensor[:2]] if tensor else tensor_kinds(_inside(value) or ())
    return kinds


def code_of(function: Any) -> Hashable:
    """Return what changes when a Python function is edited, and not when it is only moved."""
    code = getattr(function, "__code__", function)
    if isinstance(code, tuple):
        return tuple(map(code_of, code))
    if isinstance(code, slice):  # a constant from Python 3.14 on
        return repr(code)
    if not isinstance(code, CodeType):
        return code if type(code) in _SCALARS else None
    return code.co_code, code.co_names, code_of(code.co_consts)


def plain(value: Any) -> Hashable:
    """Return a value that prints the same in every process. A tensor counts by its shape."""
    if type(value) in _SCALARS:
        scalar: Hashable = value
        return scalar
    if tensor := _core.describe_tensor(value):
        return tensor[2]
    if spell_number(value) is not None:
        return int(value) if value == value // 1 else float(value)
    if (items := _inside(value)) is not None:
        return tuple(map(plain, items))
    name = _libraries.dtype_name(value) or _libraries.device_name(value)
    if name is None and not isinstance(value, type):
        raise TypeError(f"a value of type '{type(value).__name__}' cannot be part of a tuning key")
    return name or value.__name__
