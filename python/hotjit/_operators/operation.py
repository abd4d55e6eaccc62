"""A function with the arguments of `op`, and all that follows from them for either library."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from hotjit import _core, _libraries
from hotjit._operators.hooks import Hook
from hotjit._operators.identity import Identity
from hotjit._operators.native import Choice, Native
from hotjit._operators.outline import (
    NUMBERS,
    REQUIRED,
    Outline,
    Values,
    leaves_of,
    map_leaves,
    result_types,
)
from hotjit._operators.placeholders import Description, Placeholder

Declared = list[Description | None]


@dataclass(frozen=True)
class Arithmetic:
    """C++'s, for a library's symbolic sizes. A comparison becomes one of its guards."""

    minimum: Callable[[Any, Any], Any]
    maximum: Callable[[Any, Any], Any]

    def __call__(self, op: str, left: Any, right: Any) -> Any:
        if op in ("==", "<"):
            return 1 if (left == right if op == "==" else left < right) else 0
        if op in ("min", "max"):
            return (self.minimum if op == "min" else self.maximum)(left, right)
        if op in ("+", "-", "*"):
            return left + right if op == "+" else left - right if op == "-" else left * right
        if right < 0:
            result = self(op, left, -right)
            return -result if op == "/" else result
        if left < 0:
            return -self(op, -left, right)
        return left // right if op == "/" else left % right


def lower(outline: Outline, values: Values) -> Values:
    """Return them as the extension takes them: with lists, and names for dtypes and devices."""
    spell = {"d": _dtype_name, "v": _device_name}
    return [
        map_leaves(spell.get(each.type[-1], lambda leaf: leaf), value)
        for each, value in outline.pair(values)
    ]


def refuse_gradient(name: str) -> NoReturn:
    raise RuntimeError(f"{name}() has no gradient: its operator was made without backward=")


class Operation:
    """`native` is None for a function of a hotjit.torch module, which then has its `outline`."""

    def __init__(
        self,
        function: Any,
        out: Callable[..., Any] | None,
        backward: Callable[..., Any] | None,
        mutates: str | Iterable[str] | None,
        launch: Callable[..., Any] | None,
        outline: Outline | None = None,
    ) -> None:
        self.function = function
        self.native = None
        if outline is None:
            self.native = Native(function, launch)
            outline = self.native.outline
        written = [mutates] if isinstance(mutates, str) else sorted(mutates or ())
        self.outline = outline.mutating(written)
        self.out = None if out is None else Hook("out", out)
        self.backward = None if backward is None else Hook("backward", backward)
        self._trusts_written = mutates is not None
        self.definition = function, out, backward, None if mutates is None else written, launch
        self.identity = Identity(*self.definition)
        if self.out and not self.outline.results:
            raise TypeError(f"{self.outline.name}() returns nothing, so it takes no out=")
        if not self.out and self.outline.results and not (self.native and self.native.is_generic):
            self.find_shaper([])

    @property
    def default_name(self) -> str:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", self.outline.name).strip("_")
        return f"{stem if stem[:1].isalpha() else 'op' + stem}_{self.identity.digest}"

    def _require_shapes(self, example: _core.Export | None) -> None:
        if example and (example.has_shapes or all(_number_dtypes(example))):
            return
        reason = example.shapes_obstacle if example else "it is not one of hotjit's own functions"
        raise ValueError(
            f"cannot read the shapes of {self.outline.name}()'s results: "
            f"{reason or 'an older version of hotjit built it'}. Pass out=, a function that takes "
            "the same arguments and returns something with a shape and a dtype for each result"
        )

    def find_shaper(self, values: Values) -> _core.Export | None:
        """Return the function whose rule gives the results, or None if they are all numbers."""
        example = self.native.example(values) if self.native else None
        self._require_shapes(example)
        return example if example and example.has_shapes else None

    def make_target(self, choice: Choice, **checks: Any) -> _core.Target:
        written = [each.is_written for each in self.outline.parameters if not each.is_keyword_only]
        checks = {"shaper": None, "declared": None} | checks
        return _core.Target(
            choice.function, choice.launcher, written, self._trusts_written, **checks
        )

    def names_read_by_out(self) -> set[str]:
        shown = self.outline.shown
        return {each.name for i, each in enumerate(shown) if self.out and self.out.reads(i)}

    def call_out(self, values: Values) -> Any:
        assert self.out is not None
        return self.out.call(*self.outline.unbind(values), needed=0)

    def declare(self, values: Values, run_out: Callable[[], Any], apply: Arithmetic) -> Declared:
        """Describe the results. The tensors are placeholders, and `run_out` calls `call_out`."""
        if not self.outline.results:
            return []
        example = self.native.example(values) if self.native else None
        numbers = _number_dtypes(example) if example else [None] * len(self.outline.results)
        if self.out:
            return self._read_out(run_out(), numbers, self._device_of(values))
        self._require_shapes(example)
        assert example is not None
        if not example.has_shapes:
            return [(str(dtype), "cpu", ()) for dtype in numbers]
        lowered = lower(self.outline, values)
        arguments = self.outline.map_tensors(lambda each: each.hotjit_description, lowered)
        return _core.describe_results(example, arguments, apply)

    def _device_of(self, values: Values) -> str:
        devices = [
            leaf.hotjit_description[1] if isinstance(leaf, Placeholder) else leaf
            for each, value in self.outline.pair(lower(self.outline, values))
            if each.type[-1] in "Tv"
            for leaf in leaves_of(value)
        ]
        return next((device for device in devices if device != "cpu"), "cpu")

    def _read_out(self, returned: Any, numbers: Sequence[str | None], device: str) -> Declared:
        name = self.outline.name
        is_many = isinstance(returned, (list, tuple)) and not hasattr(returned, "dtype")
        is_many = is_many and not any(isinstance(each, int) for each in returned)
        given = list(returned) if is_many else [returned]
        if self.outline.results == ("[T",):
            numbers = [None] * len(given)
        elif len(given) == numbers.count(None) < len(numbers):
            given = [None if dtype else given.pop(0) for dtype in numbers]
        if len(given) != len(numbers):
            raise ValueError(f"out: {name}() has {len(numbers)} results, got {len(given)}")
        declared: Declared = []
        for result, number in zip(given, numbers, strict=True):
            dtype = getattr(result, "dtype", None)
            dtype = dtype if isinstance(dtype, str) else _libraries.dtype_name(dtype)
            if number or result is None:
                declared.append((number, "cpu", ()) if number else None)
            elif dtype is None or not hasattr(result, "shape"):
                raise TypeError(f"out: expected something with a shape and a dtype, got {result!r}")
            else:
                own = _libraries.device_name(getattr(result, "device", None))
                # A tensor is on the CPU unless told otherwise, so that says nothing.
                is_meant = own not in (None, "meta") and (
                    own != "cpu" or not hasattr(result, "__dlpack__")
                )
                place = str(own) if is_meant else device
                declared.append((dtype, place, tuple(result.shape)))
        return declared

    def differentiate(
        self, grad: Any, result: Any, blanks: Values, inputs: Sequence[Any]
    ) -> list[Any]:
        """Call `backward`, and return a gradient or None for each of the call's tensors."""
        name = self.outline.name
        if self.backward is None:
            refuse_gradient(name)
        args, kwargs = self.outline.unbind(self.outline.with_tensors(blanks, inputs))
        shown = self.outline.shown
        # It may leave out the last parameters only while they have their defaults.
        needed = max(
            (i + 1 for i, arg in enumerate(args) if not _is_default(arg, shown[i].default)),
            default=0,
        )
        returned = self.backward.call([grad, result, *args], kwargs, 2 + needed)
        tensors = [(each, value) for each, value in self.outline.pair(blanks) if each.holds_tensors]
        given = list(returned) if isinstance(returned, (list, tuple)) else [returned]
        if (
            len(tensors) == 1
            and "[" in tensors[0][0].type
            and not isinstance(given[0], (list, tuple))
        ):
            given = [returned]
        if len(given) != len(tensors):
            tensors = [(each, value) for each, value in tensors if value is not None]
        if len(given) != len(tensors):
            raise ValueError(
                f"backward: expected a gradient or None for each of {name}()'s tensors "
                f"({', '.join(each.name for each, _ in tensors)}), got {len(given)}"
            )
        return [
            gradient
            for (each, value), part in zip(tensors, given, strict=True)
            for gradient in _match(each.name, value, part)
        ]


def _dtype_name(value: object) -> object:
    return _libraries.dtype_name(value) or value


def _device_name(value: object) -> object:
    return _libraries.device_name(value) or value


def _is_default(value: object, default: object) -> bool:
    return default is not REQUIRED and type(value) in (type(default), int) and value == default


def _number_dtypes(function: _core.Export) -> list[str | None]:
    """Return the dtype of each result that is a number, and None for the others."""
    return [each.dtype if each.kind in NUMBERS else None for each in result_types(function.result)]


def _match(name: str, value: Any, gradient: Any) -> Iterable[Any]:
    if gradient is None or value is None:
        return [None for _ in leaves_of(value)]
    if isinstance(value, (list, tuple)):
        if not isinstance(gradient, (list, tuple)) or len(gradient) != len(value):
            raise ValueError(f"backward: expected a list of {len(value)} gradients for '{name}'")
        pairs = zip(value, gradient, strict=True)
        return [each for item, part in pairs for each in _match(name, item, part)]
    if not hasattr(gradient, "shape"):
        raise TypeError(f"backward: expected a tensor or None for '{name}', got {gradient!r}")
    return [gradient]
