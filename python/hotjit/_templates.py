"""Names the instantiation of a template that a call needs."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hotjit import _core, _libraries
from hotjit._signatures import keyword_for, make_doc, spell_parameters

_PYTHON_DTYPES: dict[object, str] = {bool: "bool", int: "int64", float: "float64"}
_OPENING = {")": "(", "]": "[", ">": "<"}


def make_template(
    template: _core.TemplateInfo,
    function_named: Callable[[str], _core.Function],
    text: str | None,
    module: object,
) -> _core.Template:
    def choose(args: Sequence[object], kwargs: Mapping[str, object]) -> _core.Function:
        return function_named(name_instantiation(template, args, kwargs))

    keywords = [keyword_for(name) for name, _ in template.arguments]
    own = [keyword_for(parameter.name) for parameter in template.parameters]
    optional = [f"{name}=..." for name in own if name]
    shown = spell_parameters(template.arguments) + (["*", *optional] if optional else [])
    doc = make_doc(template.name, shown, text or template.declaration)
    return _core.Template(template, keywords, own, doc, choose, module)


def name_instantiation(
    template: _core.TemplateInfo, args: Sequence[object], kwargs: Mapping[str, object]
) -> str:
    """Return a name such as "scale<float, 4>". It leaves the last defaults to the compiler."""
    return _Naming(template, args, kwargs).run()


def _is_one_argument(text: str, is_type: bool) -> bool:
    """Whether C++ text stays within its own place in a list of template arguments."""
    open_brackets = []
    for letter in text:
        # In an expression, which gets parentheses, an angle may be an operator.
        if letter in "<>" and (not is_type or "(" in open_brackets):
            continue
        if letter in "([<":
            open_brackets.append(letter)
        elif letter in _OPENING and open_brackets[-1:] == [_OPENING[letter]]:
            open_brackets.pop()
        elif letter in _OPENING or (letter == "," and is_type and not open_brackets):
            return False
    return bool(text.strip()) and not open_brackets


class _Naming:
    def __init__(
        self, template: _core.TemplateInfo, args: Sequence[object], kwargs: Mapping[str, object]
    ) -> None:
        self._template = template
        self._parameters = template.parameters
        self._names = [keyword_for(name) for name, _ in template.arguments]
        self._given = dict(zip(self._names, args, strict=False)) | dict(kwargs)
        known = {*self._names, *(keyword_for(each.name) for each in self._parameters)}
        for name in kwargs.keys() - known:
            raise self._error(f"it has no parameter '{name}'")

    def run(self) -> str:
        chosen = [self._choose(index, each) for index, each in enumerate(self._parameters)]
        while chosen and chosen[-1] is None:
            chosen.pop()
        texts: list[str] = []
        for parameter, text in zip(self._parameters, chosen, strict=False):
            texts.append(self._spell_default(parameter, texts) if text is None else text)
        return f"{self._template.name}<{', '.join(filter(None, texts))}>"

    def _error(self, problem: str, kind: type[Exception] = TypeError) -> Exception:
        template = self._template
        return kind(
            f"{template.place}: {template.name}(): {problem}; it is '{template.declaration}'"
        )

    def _choose(self, index: int, parameter: _core.TemplateParameter) -> str | None:
        """Return None to take the default."""
        name = keyword_for(parameter.name)
        if name in self._given:
            value = self._given[name]
            values = value if parameter.is_pack and isinstance(value, (tuple, list)) else [value]
            return ", ".join(self._spell(parameter, each) for each in values)
        sources = [each for each in self._template.deductions if each.parameter == index]
        text = self._deduce_from_tensors(name, sources) or self._deduce_from_numbers(sources)
        if text is not None or parameter.has_default:
            return text
        if not name:
            raise self._error(
                "it has a parameter with no name; index the module by an instantiation"
            )
        arguments = list(dict.fromkeys(self._names[each.argument] for each in sources))
        for argument in arguments:
            if argument not in self._given:
                raise self._error(f"argument '{argument}' is missing")
        origin = " from " + " or ".join(map(repr, arguments)) if arguments else ""
        raise self._error(f"cannot deduce the template parameter '{name}'{origin}; pass {name}=...")

    def _value_at(self, source: _core.Deduction) -> object:
        return source.follow(self._given.get(self._names[source.argument]))

    def _deduce_from_tensors(self, name: str, sources: list[_core.Deduction]) -> str | None:
        found: dict[str, str] = {}
        for source in sources:
            argument = self._names[source.argument]
            try:
                tensor = not source.is_from_number and _core.describe_tensor(self._value_at(source))
            except (BufferError, RuntimeError, TypeError, ValueError) as error:
                raise self._error(f"argument '{argument}': {error}") from None
            if tensor:
                found.setdefault(
                    str(len(tensor[2])) if source.is_from_rank else tensor[0], argument
                )
        if len(found) > 1:
            both = " and ".join(f"{trait} by '{argument}'" for trait, argument in found.items())
            raise self._error(f"the template parameter '{name}' is {both}")
        trait = next(iter(found), None)
        return trait if trait is None or trait.isdigit() else self._spell_dtype(trait)

    def _deduce_from_numbers(self, sources: list[_core.Deduction]) -> str | None:
        kinds = {type(self._value_at(each)) for each in sources if each.is_from_number}
        dtypes = {_dtype_of_number(kind) for kind in kinds} - {None}
        if len(dtypes) > 1:
            dtypes = {"float64" if any("float" in str(dtype) for dtype in dtypes) else "int64"}
        return self._spell_dtype(str(*dtypes)) if dtypes else None

    def _spell_dtype(self, dtype: str) -> str:
        text = self._template.spell(dtype)
        if not text:
            raise self._error(f"its source's language has no type for {dtype}")
        return text

    def _spell(self, parameter: _core.TemplateParameter, value: object) -> str:
        subject = f"template parameter '{parameter.name}'"
        if isinstance(value, str) and not (parameter.is_type and _core.is_dtype(value)):
            if not _is_one_argument(value, parameter.is_type):
                raise self._error(f"{subject}: {value!r} is not one argument", ValueError)
            return value if parameter.is_type or re.fullmatch(r"[\w:]+", value) else f"({value})"
        if parameter.is_type:
            dtype = _PYTHON_DTYPES.get(value) if isinstance(value, type) else None
            dtype = value if isinstance(value, str) else dtype or _libraries.dtype_name(value)
            if dtype is not None and _core.is_dtype(dtype):
                return self._spell_dtype(dtype)
            raise self._error(f"{subject}: expected a dtype or a C++ type's name, got {value!r}")
        number = spell_number(value)
        if number is None:
            raise self._error(f"{subject}: expected a number or C++ text, got {value!r}")
        return _cast(parameter, number) if parameter.needs_cast else number

    def _spell_default(self, parameter: _core.TemplateParameter, earlier: list[str]) -> str:
        if not parameter.default_value:
            raise self._error(f"pass '{parameter.name}' too, since a later parameter is given")
        pairs = zip(self._parameters, earlier, strict=False)
        texts = {each.name: _cast(each, text) for each, text in pairs}
        text = re.sub(
            r"(?<![\w:.])[A-Za-z_]\w*",
            lambda word: texts.get(word[0], word[0]),
            parameter.default_value,
        )
        if parameter.is_type or (text.isdigit() and not parameter.needs_cast):
            return text
        return _cast(parameter, f"({text})")


def _cast(parameter: _core.TemplateParameter, text: str) -> str:
    return f"(({parameter.value_type}){text})" if parameter.value_type else text


def _dtype_of_number(kind: type) -> str | None:
    if kind.__module__ in ("numpy", "ml_dtypes") and not hasattr(kind, "__len__"):
        return _libraries.dtype_name(kind)
    return next(
        (_PYTHON_DTYPES[base] for base in (bool, int, float) if issubclass(kind, base)), None
    )


def spell_number(value: Any) -> str | None:
    """Return a C++ literal, or None if `value` is no number."""
    dtype = _dtype_of_number(type(value)) or ""
    if dtype == "bool":
        return "true" if value else "false"
    if "int" in dtype:
        number = int(value)
        return f"{number}u" if number >= 1 << 63 else str(number)
    return repr(float(value)) if "float" in dtype else None
