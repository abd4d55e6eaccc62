"""C++ parameter lists, as Python's callers and `inspect.signature` see them."""

from __future__ import annotations

import keyword

from hotjit import _core

_PYTHON_LITERALS = {"true": "True", "false": "False", "nullptr": "None", "std::nullopt": "None"}


def python_default(cpp: str) -> str:
    """Spell a C++ default argument for inspect.signature, which takes only literals."""
    if cpp.startswith('"') and cpp.count('"') == 2 and cpp.endswith('"') and "\\" not in cpp:
        return ascii(cpp[1:-1])
    number = cpp.rstrip("ULF")
    if number.lstrip("-")[:1].isdigit():
        for parse in (int, float):
            try:
                return repr(parse(number))
            except ValueError:
                continue
    return _PYTHON_LITERALS.get(cpp, "...")


def keyword_for(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def literal_defaults(parameters: list[tuple[str, str]]) -> dict[str, object]:
    import ast

    values = {keyword_for(name): python_default(text) for name, text in parameters if text}
    return {name: ast.literal_eval(text) for name, text in values.items() if text != "..."}


def spell_parameters(parameters: list[tuple[str, str]]) -> list[str]:
    """Each comes as its name and its C++ default."""
    return [
        f"{keyword_for(name)}={python_default(default)}" if default else keyword_for(name)
        for name, default in parameters
    ]


def make_doc(name: str, parameters: list[str], text: str) -> str:
    """A built-in function's signature is read from the start of its docstring."""
    return f"{name}({', '.join(parameters)})\n--\n\n{text}"


def make_function(
    target: _core.Export, text: str | None, releases_gil: bool, module: object
) -> _core.Function:
    doc = make_doc(target.name, spell_parameters(target.parameters), text or target.declaration)
    keywords = [keyword_for(name) for name, _ in target.parameters]
    return _core.Function(target, keywords, doc, releases_gil, module)
