"""An operator of JAX's: an XLA custom call, with its rules for the transformations."""

from __future__ import annotations

import functools
import hashlib
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, cast

import jax
import jax.numpy as jnp

from hotjit import _core, _libraries
from hotjit._autotune.tuned import ask_directly
from hotjit._operators.native import Choice, Native
from hotjit._operators.operation import Arithmetic, Declared, Operation
from hotjit._operators.outline import REQUIRED, Outline, Values
from hotjit._operators.placeholders import Description, Placeholder
from hotjit._operators.xla_call import attributes_of, check_values

_ARITHMETIC = Arithmetic(jax.core.min_dim, jax.core.max_dim)
_MOST_PREPARED = 256
_PLATFORMS = {"cpu": "cpu", "CUDA": "cuda", "ROCM": "rocm"}


@functools.cache
def _register(name: str) -> None:
    for platform, device in _PLATFORMS.items():
        jax.ffi.register_ffi_target(name, _core.xla_handler(device), platform=platform)


def _varying_axes(array: Any) -> frozenset[Any]:
    """Return the axes of `shard_map` along which it differs."""
    kind = jax.typeof(array)
    manual = getattr(kind, "manual_axis_type", None)
    return frozenset(manual.varying if manual else getattr(kind, "vma", ()))


def _vary(array: Any, axes: frozenset[Any]) -> Any:
    missing = tuple(sorted(axes - _varying_axes(array), key=str))
    if not missing:
        return array
    if hasattr(jax.lax, "pcast"):
        return jax.lax.pcast(array, missing, to="varying")
    return jax.lax.pvary(array, missing)


def _abstract(array: Any) -> Any:
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


def _default_device() -> Any:
    device = jax.config.jax_default_device
    return device if isinstance(device, jax.Device) else jax.local_devices(backend=device)[0]


def _like(gradient: Any, array: Any) -> Any:
    gradient = jnp.asarray(gradient, array.dtype)
    ours, theirs = (jax.typeof(each).sharding for each in (gradient, array))
    return gradient if ours.spec == theirs.spec else jax.sharding.reshard(gradient, theirs)


def _signature_of(outline: Outline) -> inspect.Signature:
    kinds = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    return inspect.Signature(
        [
            inspect.Parameter(
                each.name,
                kinds[each.is_keyword_only],
                default=inspect.Parameter.empty if each.default is REQUIRED else each.default,
            )
            for each in outline.shown
        ]
    )


def _describe(array: Any) -> Description:
    is_traced = isinstance(array, jax.core.Tracer)
    device = _default_device() if is_traced else next(iter(array.devices()))
    return array.dtype.name, str(_libraries.device_name(device)), array.shape


def _placeholder(array: Any) -> Placeholder:
    return Placeholder(_abstract(array), _describe(array))


class _WritableCopy(Placeholder):
    """A copy of an array that nothing else sees, so that a tuned function's trials may write it."""

    def __init__(self, array: Any) -> None:
        super().__init__(jnp.array(array), _describe(array))

    def __dlpack__(self, *, stream: int | None = None, max_version: object = None) -> Any:
        # JAX marks a versioned capsule as read-only. The older kind has no such flag.
        return self._tensor.__dlpack__(stream=stream)

    def __dlpack_device__(self) -> Any:
        return self._tensor.__dlpack_device__()


class Operator:
    """What `hotjit.jax.op` returns. It is called as the function itself is."""

    def __init__(self, operation: Operation, name: str | None) -> None:
        assert operation.native is not None
        self._operation = operation
        self._native: Native = operation.native
        self._outline = operation.outline
        self._target_name = name or f"hotjit_{operation.default_name}"
        self.hotjit_definition = operation.definition
        self.__name__ = self._outline.name
        self.__signature__ = _signature_of(self._outline)
        self._name = name
        self._prepared: dict[str, Callable[..., Any]] = {}
        self.__doc__ = operation.function.__doc__
        _register(self._target_name)
        # So that a function which another process has exported can run with no trace here.
        if self._native.is_fixed:
            self._keep(self._choose([None] * len(self._outline.parameters)))

    def _choose(self, values: Values) -> Choice:
        outline = self._outline
        is_real = not any(isinstance(each, jax.core.Tracer) for _, each in outline.tensors(values))
        placeholders = outline.map_tensors(_placeholder, values)

        def with_copies() -> Values:
            return outline.map_tensors(_WritableCopy, values)

        with jax.ensure_compile_time_eval():
            return self._native.choose(placeholders, ask_directly, with_copies if is_real else None)

    def _keep(self, choice: Choice) -> str:
        digest = hashlib.sha256(os.fsencode(choice.label)).hexdigest()[:16]
        name = f"{self._operation.default_name}_{digest}"
        _core.keep_xla_target(name, self._operation.make_target(choice))
        return name

    def _declare(self, values: Values) -> Declared:
        outline, declared = self._outline, []

        def describe(*arrays: Any) -> None:
            declared.extend(
                self._operation.declare(
                    outline.map_tensors(_placeholder, values),
                    lambda: self._operation.call_out(outline.with_tensors(values, arrays)),
                    _ARITHMETIC,
                )
            )

        if self._operation.out:
            jax.eval_shape(describe, *(_abstract(array) for _, array in outline.tensors(values)))
        else:
            describe()
        return declared

    def _result_type(self, dtype: str, shape: Sequence[Any], axes: frozenset[Any]) -> Any:
        if jax.dtypes.canonicalize_dtype(dtype) != jnp.dtype(dtype):
            raise TypeError(f"{self.__name__}() returns {dtype}, which needs jax_enable_x64")
        if any(isinstance(size, int) and size < 0 for size in shape):
            raise ValueError(f"{self.__name__}() would return the shape {tuple(shape)}")
        if not axes:
            return jax.ShapeDtypeStruct(shape, dtype)
        return jax.typeof(_vary(jnp.zeros((), dtype), axes)).update(shape=tuple(shape))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outline = self._outline
        values = check_values(outline, outline.bind(args, kwargs))
        arrays = [array for _, array in outline.tensors(values)]
        if any(isinstance(array, jax.core.Tracer) for array in arrays):
            # Done here and not by the call, so that the gradient of a shared array is summed.
            axes = frozenset().union(*map(_varying_axes, arrays))
            return self._prepare(values, axes)(*(_vary(array, axes) for array in arrays))
        described = outline.map_tensors(_describe, values)
        key = repr((described, jax.config.jax_enable_x64))
        if len(self._prepared) >= _MOST_PREPARED:
            self._prepared.clear()
        function = self._prepared.get(key) or self._prepare(values, frozenset())
        return self._prepared.setdefault(key, function)(*arrays)

    def _prepare(self, values: Values, axes: frozenset[Any]) -> Callable[..., Any]:
        """Return a function of the arrays, for calls like this one."""
        outline = self._outline
        tensors = outline.tensors(values)
        arrays = [array for _, array in tensors]
        declared = self._declare(values)
        attributes = attributes_of(outline, values, [each is not None for each in declared])
        attributes["hotjit.target"] = self._keep(self._choose(values))
        written = [index for index, (each, _) in enumerate(tensors) if each.is_written]
        types = [self._result_type(each[0], each[2], axes) for each in declared if each]
        aliases = {index: len(types) + order for order, index in enumerate(written)}
        types += [self._result_type(arrays[i].dtype.name, arrays[i].shape, axes) for i in written]
        call = jax.ffi.ffi_call(
            self._target_name,
            types,
            vmap_method="sequential",
            input_output_aliases=aliases,
            has_side_effect=not types,
        )
        blanks = outline.blank(values)

        def run(*arrays: Any) -> Any:
            outputs = iter(call(*arrays, **attributes))
            results = [each and next(outputs) for each in declared]
            return outline.join_outputs(results, list(outputs), blanks)

        return self._with_gradient(run, blanks)

    def _with_gradient(self, run: Callable[..., Any], blanks: Values) -> Callable[..., Any]:
        def forward(*arrays: Any) -> Any:
            result = function(*arrays)  # and not `run`, so that a second derivative can be taken
            return result, (result, arrays)

        def backward(saved: Any, grad: Any) -> tuple[Any, ...]:
            result, arrays = saved
            gradients = self._operation.differentiate(grad, result, blanks, arrays)
            return tuple(
                _like(gradient, array)
                if gradient is not None and jnp.issubdtype(array.dtype, jnp.inexact)
                else None
                for gradient, array in zip(gradients, arrays, strict=True)
            )

        run.__name__ = self.__name__
        function = jax.custom_vjp(run)
        function.defvjp(forward, backward)
        return cast(Callable[..., Any], function)

    def __reduce__(self) -> tuple[Any, ...]:
        return _remake, (self.hotjit_definition, self._name)

    def __repr__(self) -> str:
        return f"<hotjit JAX operator {self._target_name}>"


def _remake(definition: tuple[Any, ...], name: str | None) -> Operator:
    return Operator(Operation(*definition), name)
