"""Spells one call's arguments as XLA's buffers and attributes. See operators/xla_handler.cc."""

from __future__ import annotations

import math
import operator
from typing import Any

import jax
import numpy as np

from hotjit import _libraries
from hotjit._operators.outline import Outline, Parameter, Values

_EXPECTED = {"T": "an array", "S": "an integer", "i": "an integer", "f": "a real number"}
_EXPECTED |= {"n": "a number", "b": "a bool", "s": "a string", "d": "a dtype", "v": "a device"}


def _checked_leaf(letter: str, value: Any) -> Any:
    """Return None if it is not of that type."""
    if letter == "T":
        is_array = isinstance(value, (jax.Array, np.ndarray, np.generic))
        return jax.numpy.asarray(value) if is_array else None
    if isinstance(value, jax.core.Tracer):
        raise TypeError(
            "got a traced value. A number is a constant of the compiled code, so make it static, "
            "or take it as a tensor"
        )
    if isinstance(value, (str, bytes)):
        return value if letter in "sdv" else None
    if letter in "dv":
        return (_libraries.dtype_name if letter == "d" else _libraries.device_name)(value)
    if isinstance(value, (np.generic, jax.Array)) and value.ndim == 0:
        is_real = jax.numpy.issubdtype(value.dtype, np.floating)
        value = float(value) if is_real else value.item()
    if letter == "n":
        return value if isinstance(value, bool) else _checked_leaf("f", value)
    if letter == "b":
        return bool(value) if isinstance(value, int) and value in (0, 1) else None
    if letter in "Sif" and hasattr(value, "__index__"):
        number = operator.index(value)
        if letter != "f" and not -(1 << 63) <= number < 1 << 64:
            raise TypeError("got an integer of more than 64 bits")
        return number if -(1 << 63) <= number < 1 << 64 else float(number)
    return value if letter == "f" and isinstance(value, float) else None


def _checked(letters: str, value: Any) -> Any:
    # A null pointer is told from a missing tensor when the call runs.
    if value is None and letters[0] in "?-Ts":
        return None
    letters = letters.removeprefix("?")
    if letters[0] == "[":
        if not isinstance(value, (list, tuple)):
            raise TypeError(f"expected a list or a tuple, got a {type(value).__name__}")
        return [_checked(letters[1:], item) for item in value]
    leaf = _checked_leaf(letters, value)
    if leaf is None:
        raise TypeError(f"expected {_EXPECTED[letters]}, got a {type(value).__name__}")
    return leaf


def check_values(outline: Outline, values: Values) -> Values:
    """Return them as JAX's arrays, Python's numbers, strings and lists."""
    checked = []
    for each, value in outline.pair(values):
        try:
            checked.append(_checked(each.type, value))
        except TypeError as error:
            raise TypeError(f"{outline.name}(): argument '{each.name}': {error}") from None
    return checked


def _as_array(items: list[Any]) -> Any:
    if items and all(type(item) is float for item in items):
        return np.array(items, np.float64)
    fits = all(type(item) is int and item < 1 << 63 for item in items)
    return np.array(items, np.int64) if items and fits else None


def _spell(parameter: Parameter, name: str, value: Any, attributes: dict[str, Any]) -> str:
    if value is None:
        return "-"
    if isinstance(value, list):
        if (array := _as_array(value)) is not None:
            attributes[name] = array
            return name
        words = (_spell(parameter, f"{name}.{i}", item, attributes) for i, item in enumerate(value))
        return " ".join(["[", *words, "]"])
    if parameter.holds_tensors:
        return "!" if parameter.is_written else "#"
    if isinstance(value, (str, bytes)):
        attributes[name] = (
            value.encode(errors="surrogateescape") if isinstance(value, str) else value
        )
    elif isinstance(value, float):
        attributes[name] = np.float64(value)
    elif value < 1 << 63:
        attributes[name] = np.int64(value)
    else:  # which JAX cannot put into an attribute as it is
        attributes[name] = np.int64(value - (1 << 64))
        return f"+{name}"
    # JAX's caches take 0.0 and -0.0 for equal.
    if value == 0 and math.copysign(1, value) < 0:
        attributes[f"{name}.is_negative"] = True
    return name


def attributes_of(outline: Outline, values: Values, are_present: list[bool]) -> dict[str, Any]:
    """`are_present` says of each result whether it is not None."""
    attributes: dict[str, Any] = {}
    words = [
        _spell(each, f"argument.{each.name}", value, attributes)
        for each, value in outline.pair(values)
        if not each.is_keyword_only
    ]
    results = ["#" if is_present else "-" for is_present in are_present]
    return attributes | {"hotjit.layout": " ".join([*words, ":", *results])}
