"""Registers operators with torch, and keeps its compilers' caches from going stale."""

from __future__ import annotations

import functools
import itertools
import re
import sys
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable
from typing import Any

import torch

from hotjit import _core
from hotjit._module import check_launch
from hotjit._operators.identity import Identity, extension_fingerprint, named_definitions
from hotjit._operators.operation import Operation
from hotjit._operators.torch_autograd import Autograd
from hotjit._operators.torch_kernels import Kernels
from hotjit._operators.torch_schema import outline_of_extension, schema_of

_PLAIN_KEYS = ("CPU", "CUDA", "AutogradCPU", "AutogradCUDA", "AutocastCPU", "AutocastCUDA")
_SUSPICIOUSLY_MANY = 100
_THIS_PROCESS = uuid.uuid4().hex

_lock = threading.RLock()
# Not `_lock`, whose holder may be waiting for torch's compiler, which takes this one.
_cache_keys_lock = threading.Lock()
_by_name: dict[str, _Operator] = {}
# For `op(function)` inside a `backward`, which runs at every step.
_bare: dict[Any, Any] = {}


@functools.cache
def has_shim() -> bool:
    dispatch = torch._C
    if not hasattr(dispatch.DispatchKeySet, "raw_repr"):
        return False
    plain = dispatch.DispatchKeySet(dispatch.DispatchKey.ADInplaceOrView)
    for name in _PLAIN_KEYS:
        plain = plain | dispatch.DispatchKeySet(getattr(dispatch.DispatchKey, name))
    with torch.utils._python_dispatch._disable_current_modes():
        example = torch.empty(0, device="cpu")
    dtypes = {str(each) for each in vars(torch).copy().values() if isinstance(each, torch.dtype)}
    names = [name.removeprefix("torch.") for name in dtypes]
    return _core.find_torch_shim(
        example,
        dispatch._dispatch_keys(example).raw_repr(),
        plain.raw_repr(),
        torch.version.hip is not None,
        list(filter(_core.is_dtype, names)),
    )


class _Operator:
    """One name. What it stands for can be replaced."""

    def __init__(self, name: str, is_named: bool) -> None:
        self._name = name
        self._is_named = is_named
        self._space, _, self._stem = name.partition("::")
        self._schema = ""
        self._libraries: dict[str, Any] = {}
        self._handles: list[tuple[Any, Any]] = []
        self._native_kernels = _core.TorchKernels()
        self.operation: Operation
        self.overload: Any = None

    def _new_library(self, role: str) -> Any:
        self._libraries[role] = torch.library.Library(self._space, "FRAGMENT")
        return self._libraries[role]

    def _remove(self, role: str) -> None:
        if role in self._libraries:
            self._libraries.pop(role)._destroy()

    def _define(self, schema: str) -> None:
        self._remove("schema")
        self._new_library("schema").define(self._stem + schema, tags=[torch.Tag.pt2_compliant_tag])
        self._schema = schema
        packet = getattr(getattr(torch.ops, self._space), self._stem)
        self.overload = packet.default
        # torch has freed what the earlier objects refer to, though a user may still hold them.
        self._handles.append((packet, self.overload))
        for old_packet, old_overload in self._handles[:-1]:
            old_packet.__dict__, old_overload.__dict__ = vars(packet), vars(self.overload)

    def register(self, operation: Operation) -> None:
        outline, kernels = operation.outline, Kernels(operation)
        fixed, schema = kernels.fixed_target(), schema_of(outline)
        torch._C.parse_schema(self._name + schema)  # so that a failure leaves the old one whole
        self._native_kernels.remove()
        self._remove("kernels")
        if schema != self._schema:
            self._define(schema)
        library = self._new_library("kernels")
        if self._is_named:
            named_definitions[self._name] = operation.definition
        self.operation = operation
        self.overload.hotjit_definition = operation.definition
        autograd = Autograd(operation, self.overload)

        def with_values(kernel: Callable[[list[Any]], Any]) -> Callable[..., Any]:
            return lambda *args, **kwargs: kernel(outline.bind(args, kwargs))

        def fake(values: list[Any]) -> Any:
            self._join_cache_keys()
            return kernels.fake(values)

        torch.library.register_fake(self._name, with_values(fake), lib=library)
        parameters = [(p.name, p.type, p.keeps_strides, p.is_written) for p in outline.parameters]
        in_python: dict[str, Any] = {"CompositeExplicitAutograd": kernels.run, "Autograd": autograd}
        has_scalar = any(each.type.endswith("n") for each in outline.parameters)
        if operation.native and not has_scalar and has_shim():
            names = self._space, self._stem, outline.name
            for key in self._native_kernels.register(
                *names, parameters, outline.results, fixed, kernels.settle, autograd
            ):
                del in_python[key]
        for key, kernel in in_python.items():
            library.impl(self._stem, with_values(kernel), key)

    def _join_cache_keys(self) -> None:
        """torch's caches know an operator by its name alone, and look it up just after tracing it.

        A name that the user gave says nothing of the code. Nor does ours cover a variable that
        `backward` reads and that was set later.
        """
        config: Any = sys.modules.get("torch._inductor.config")
        has_keys = hasattr(config, "unsafe_marked_cacheable_functions")
        if has_keys and (self._is_named or self.operation.out or self.operation.backward):
            identity = Identity(*self.operation.definition)
            key = identity.digest + (_THIS_PROCESS if identity.unseen else "")
            with _cache_keys_lock:
                # torch keeps a copy of its settings, and would not see a change in place.
                keys = config.unsafe_marked_cacheable_functions
                config.unsafe_marked_cacheable_functions = keys | {self._name: key}


def _find_or_register(operation: Operation, name: str | None) -> tuple[Any, int]:
    """Also return how many operators it passed over, if it made a new one."""
    # Equal hashes may stand for different objects, such as the layers that own two methods.
    for number in itertools.count():
        full_name = name or f"hotjit::{operation.default_name}{f'_{number}' if number else ''}"
        known = _by_name.get(full_name)
        if known and known.operation.identity.is_same(operation.identity):
            return known.overload, 0
        if name or not known:
            break
    operator = known or _Operator(full_name, is_named=name is not None)
    operator.register(operation)
    _by_name[full_name] = operator
    # What this process has compiled has the old shapes and the old backward pass.
    if known and "torch._dynamo" in sys.modules:
        torch.compiler.reset()
    return operator.overload, number


def _make(
    function: Any, out: Any, backward: Any, mutates: Any, name: Any, launch: Any
) -> tuple[Any, int]:
    if name is not None and not re.fullmatch(r"[A-Za-z_]\w*::[A-Za-z_]\w*", str(name), re.ASCII):
        raise ValueError(f"name must be of the form 'namespace::name', got {name!r}")
    space, _, stem = str(name).partition("::")
    if name and (space in dir(type(torch.ops)) or stem in ("name", *dir(object))):
        raise ValueError(f"name: torch.ops.{space}.{stem} is an attribute of torch's own")
    outline = outline_of_extension(function) if extension_fingerprint(function) else None
    if outline:
        check_launch(outline.name, is_kernel=False, launch=launch)
    operation = Operation(function, out, backward, mutates, launch, outline)
    writes = any(each.is_written for each in operation.outline.parameters)
    if writes and any(each != "T" for each in operation.outline.results):
        raise TypeError(
            f"{operation.outline.name}() writes an argument and returns a list or an optional. "
            "torch cannot compile such an operator; return tensors, or a tuple of them"
        )
    with _lock:
        return _find_or_register(operation, name)


def op(
    function: Callable[..., Any],
    out: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    mutates: str | Iterable[str] | None = None,
    name: str | None = None,
    launch: Callable[[Any], Any] | None = None,
) -> Any:
    """Return a `torch.library` operator, which works under `torch.compile`, autograd and export.

    Args:
        function: A module's function, template or kernel, a tuned function, or a function of a
            `hotjit.torch` module.
        out: Gets the call's arguments, whose tensors have no data, and returns something with a
            `shape` and a `dtype` for each result. Needed only if the source does not show them.
        backward: `backward(grad, result, *args)` returns a gradient for each tensor argument.
        mutates: The names of the `hotjit::Tensor` parameters that the function writes.
        name: `"namespace::name"`. It replaces an earlier operator of hotjit's with that name. The
            default is the same in every process, and differs for other code.
        launch: For a kernel, as in `hotjit.autotune`.
    """
    is_bare = all(each is None for each in (out, backward, mutates, name, launch))
    if is_bare and callable(function) and function in _bare:
        return _bare[function]
    # torch.compile must not trace into this, and is not imported for that alone.
    make = torch.compiler.disable(_make) if "torch._dynamo" in sys.modules else _make
    overload, alike = make(function, out, backward, mutates, name, launch)
    if alike == _SUSPICIOUSLY_MANY:
        warnings.warn(
            f"{overload.name()} follows {alike} operators that differ only in the objects which "
            "their Python functions use. None is ever freed, so make each once",
            RuntimeWarning,
            stacklevel=2,
        )
    if is_bare:
        _bare[function] = overload
    return overload
