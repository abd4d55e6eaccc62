"""The Python classes of the C++ objects that functions return."""

from __future__ import annotations

from hotjit import _core
from hotjit._signatures import keyword_for, make_function


def make_class(
    name: str, methods: list[_core.Export], left_out: dict[str, str], releases_gil: bool
) -> type:
    def refuse_to_make(cls: type, *args: object, **kwargs: object) -> None:
        raise TypeError(f"a {name} is made only by a function that returns one")

    def explain_missing(self: object, attribute: str) -> None:
        reason = left_out.get(attribute, "the class has no such method")
        raise AttributeError(f"cannot call {name}::{attribute}: {reason}")

    def refuse_to_copy(self: object, protocol: int) -> None:
        raise TypeError(f"cannot pickle or copy a {name}, which is a C++ object")

    members: dict[str, object] = {
        keyword_for(method.name): _core.as_method(
            make_function(method, None, releases_gil, None).builtin()
        )
        for method in methods
    }
    members |= {
        "__slots__": ("__weakref__",),
        "__module__": "hotjit",
        "__init__": refuse_to_make,
        "__getattr__": explain_missing,
        "__reduce_ex__": refuse_to_copy,
    }
    return type(name, (_core.Object,), members)
