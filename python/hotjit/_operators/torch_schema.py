"""Between an outline and torch's words for it: a schema, or pybind11's signature."""

from __future__ import annotations

import ast
import json
import math
import re
from typing import Any

from hotjit._operators.outline import REQUIRED, Outline, Parameter

_TYPES = {"T": "Tensor", "S": "SymInt", "i": "int", "f": "float", "b": "bool", "s": "str"}
_TYPES |= {"d": "ScalarType", "v": "Device", "n": "Scalar"}
_ANNOTATIONS = {"Tensor": "T", "int": "S", "SupportsInt": "S", "SupportsIndex": "S", "bool": "b"}
_ANNOTATIONS |= {"float": "f", "SupportsFloat": "f", "Number": "f", "str": "s"}
_ANNOTATIONS |= {"dtype": "d", "device": "v"}


def _spell_type(letters: str, mark: str = "") -> str:
    suffixes = ("?" if letter == "?" else "[]" for letter in reversed(letters[:-1]))
    return _TYPES[letters[-1]] + mark + "".join(suffixes)


def _spell_default(value: Any) -> str:
    if value is REQUIRED:
        return ""
    return "=" + (json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value))


def schema_of(outline: Outline) -> str:
    words = []
    for index, each in enumerate(outline.parameters):
        if each.is_keyword_only and "*" not in words:
            words.append("*")
        if not each.is_hidden:
            type = _spell_type(each.type, f"(a{index}!)" if each.is_written else "")
            words.append(f"{type} {each.name}{_spell_default(each.default)}")
    results = ", ".join(map(_spell_type, outline.results))
    return f"({', '.join(words)}) -> " + (results if len(outline.results) == 1 else f"({results})")


def _last_name(node: ast.expr) -> str:
    return ast.unparse(node).rpartition(".")[2]


def _items(node: ast.Subscript) -> list[ast.expr]:
    items = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return [item for item in items if ast.unparse(item) != "..."]


def _alternatives(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp):
        return _alternatives(node.left) + _alternatives(node.right)
    name = _last_name(node.value) if isinstance(node, ast.Subscript) else ""
    if not isinstance(node, ast.Subscript) or name not in ("Optional", "Union", "Annotated"):
        return [node]
    return _items(node) + [ast.Constant(None)] * (name == "Optional")


def _read_type(node: ast.expr | None) -> str:
    """Return "" for one that a schema cannot have."""
    first, *others = _alternatives(node or ast.Constant(None))
    letters = _ANNOTATIONS.get(_last_name(first), "")
    if isinstance(first, ast.Subscript):
        inner = {_read_type(item) for item in _items(first)}
        is_list = _last_name(first.value).lower() in ("list", "sequence", "tuple")
        letters = "[" + str(*inner) if is_list and len(inner) == 1 and "" not in inner else ""
    return "?" + letters if letters and "None" in map(ast.unparse, others) else letters


def _read_parameter(node: ast.arg, default: ast.expr | None, is_keyword_only: bool) -> Parameter:
    letters = _read_type(node.annotation)
    if not letters:
        raise ValueError(f"parameter '{node.arg}' is of a type that a schema cannot have")
    value = REQUIRED
    if default is not None:
        is_literal = re.fullmatch(r"None|True|False|-?[\d.e+-]+|'[^'\\]*'", ast.unparse(default))
        value = ast.literal_eval(default) if is_literal else None
        if isinstance(value, float) and not math.isfinite(value):
            value = None
        if value is None and not letters.startswith("?"):
            letters = "?" + letters
    return Parameter(node.arg, letters, value, is_keyword_only=is_keyword_only)


def _read_results(node: ast.expr | None) -> tuple[str, ...]:
    if node is None or ast.unparse(node) == "None":
        return ()
    is_tuple = isinstance(node, ast.Subscript) and _last_name(node.value).lower() == "tuple"
    items = _items(node) if is_tuple and isinstance(node, ast.Subscript) else [node]
    results = tuple(map(_read_type, items))
    if results != ("[T",) and not {"T", "?T"}.issuperset(results):
        raise ValueError(f"it returns {ast.unparse(node)}, and not tensors")
    return results


def outline_of_extension(function: Any) -> Outline:
    """Read the signature that pybind11 puts at the start of a function's docstring."""
    line = (function.__doc__ or "").partition("\n")[0]
    # A default with no repr of Python's is shown in angle brackets.
    text = re.sub(r"= <[^<>]*>", "= ...", line[line.find("(") :])
    try:
        definition = ast.parse(f"def f{text}: pass").body[0]
        assert isinstance(definition, ast.FunctionDef)
        given = definition.args
        if given.vararg or given.kwarg:
            raise ValueError("it is overloaded, or takes any arguments")
        positional = given.posonlyargs + given.args
        defaults = [None] * (len(positional) - len(given.defaults)) + given.defaults
        parameters = [
            *(_read_parameter(*pair, False) for pair in zip(positional, defaults, strict=True)),
            *(
                _read_parameter(*p, True)
                for p in zip(given.kwonlyargs, given.kw_defaults, strict=True)
            ),
        ]
        return Outline(function.__name__, tuple(parameters), _read_results(definition.returns))
    except (SyntaxError, ValueError) as error:
        reason = "a schema cannot have its types" if isinstance(error, SyntaxError) else error
        raise TypeError(
            f"{function.__name__}() cannot be an operator: {reason}; it is '{line}'"
        ) from None
