"""What an operator does with real and with fake tensors, in Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

from hotjit import _core, _libraries
from hotjit._autotune.tuned import Arguments
from hotjit._operators.operation import Arithmetic, Declared, Operation, lower
from hotjit._operators.outline import REQUIRED, Values, leaves_of, map_leaves
from hotjit._operators.placeholders import Description, NotedArguments, Placeholder

_ARITHMETIC = Arithmetic(torch.sym_min, torch.sym_max)


def _describe(tensor: Any) -> Description:
    device = "cpu" if tensor.is_meta else _libraries.device_name(tensor.device)
    return str(_libraries.dtype_name(tensor.dtype)), str(device), tuple(tensor.shape)


def _placeholder(value: Any) -> Any:
    return Placeholder(value, _describe(value)) if isinstance(value, torch.Tensor) else value


def _concrete(number: Any) -> Any:
    kind = {torch.SymInt: int, torch.SymFloat: float, torch.SymBool: bool}.get(type(number))
    return kind(number) if kind else number


def _hide_data(arguments: Arguments) -> Arguments:
    return {
        name: map_leaves(_placeholder, value) if isinstance(value, list) else _placeholder(value)
        for name, value in arguments.items()
    }


def _spell(result: Description | None) -> str:
    return "None" if result is None else f"{result[0]} of shape {result[2]} on {result[1]}"


class Kernels:
    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._outline = operation.outline
        # By the types of the numbers that choose an instantiation, since a memo takes True for 1.
        self._targets: defaultdict[object, _core.TargetMemo] = defaultdict(_core.TargetMemo)

    def fake(self, values: Values) -> Any:
        values = [
            map_leaves(_concrete, v) if p.type[-1] == "n" else v
            for p, v in self._outline.pair(values)
        ]
        placeholders = self._outline.map_tensors(_placeholder, values)
        declared = self._operation.declare(
            placeholders, lambda: self._operation.call_out(values), _ARITHMETIC
        )
        is_meta = any(tensor.is_meta for _, tensor in self._outline.tensors(values))

        def empty(dtype: str, device: str, shape: tuple[Any, ...]) -> Any:
            device = "meta" if is_meta else device.replace("rocm", "cuda")
            return torch.empty(shape, dtype=getattr(torch, dtype), device=device)

        return self._outline.join_results([each and empty(*each) for each in declared])

    def _declare(self, values: Values) -> Declared:
        """Return what torch would be told of this call, which has real tensors."""
        metas = self._outline.map_tensors(
            lambda each: torch.empty_like(each, device="meta"), values
        )
        placeholders = self._outline.map_tensors(_placeholder, values)
        return self._operation.declare(
            placeholders, lambda: self._operation.call_out(metas), _ARITHMETIC
        )

    def _make_contiguous(self, values: Values) -> Values:
        for each, tensor in self._outline.tensors(values):
            if tensor.layout != torch.strided:
                raise TypeError(
                    f"{self._outline.name}(): argument '{each.name}': expected a dense tensor, "
                    "got one with another layout"
                )
        return [
            map_leaves(torch.Tensor.contiguous, value)
            if each.holds_tensors and not each.keeps_strides
            else value
            for each, value in self._outline.pair(values)
        ]

    def fixed_target(self) -> _core.Target | None:
        native = self._operation.native
        if native is None or not native.is_fixed or self._operation.out:
            return None
        return self.settle([None] * len(self._outline.parameters))[0]

    def settle(self, values: Values) -> tuple[_core.Target, list[int] | None]:
        """Also return the arguments whose shapes or values were read, or None if data was."""
        operation, native = self._operation, self._operation.native
        assert native is not None
        read = native.deciding_names | operation.names_read_by_out()
        has_read_data = False

        def ask(function: Callable[[Any], Any], arguments: Arguments) -> Any:
            nonlocal has_read_data
            try:
                return function(NotedArguments(_hide_data(arguments), read))
            except Exception:
                has_read_data = True
            return function(arguments)

        # Tuning must not count as a write to the caller's tensors, and `data` has its own version.
        values = self._make_contiguous(self._outline.map_tensors(lambda each: each.data, values))
        gpus = [each.device for _, each in self._outline.tensors(values) if each.is_cuda]
        stream = torch.cuda.current_stream(gpus[0]).cuda_stream if gpus else None
        values = [stream if each.is_hidden else value for each, value in self._outline.pair(values)]
        choice = native.choose(values, ask, lambda: values)
        checks: dict[str, Any] = {}
        if operation.out:
            checks["declared"] = self._declare(values)
        elif self._outline.results:
            checks["shaper"] = operation.find_shaper(values)
        indices = [i for i, each in enumerate(self._outline.parameters) if each.name in read]
        is_lasting = choice.is_final and not has_read_data
        return operation.make_target(choice, **checks), indices if is_lasting else None

    def run(self, values: Values) -> Any:
        """For a torch without the shim, and for a function of a hotjit.torch module."""
        with torch.no_grad(), torch._C._DisableAutocast():
            prepared = self._make_contiguous(values)
            written = self._pair_written(values, prepared)
            try:
                run = self._run_native if self._operation.native else self._run_extension
                results = run(prepared)
            finally:
                for original, copy in written:
                    _libraries.bump_version(original)
                    if copy is not original:
                        original.copy_(copy)
            # The schema promises new tensors.
            return self._outline.join_results(
                [
                    result if is_own else result.clone(memory_format=torch.contiguous_format)
                    for result, is_own in results
                ]
            )

    def _pair_written(self, values: Values, prepared: Values) -> list[tuple[Any, Any]]:
        """Return each written tensor with what the function gets for it."""
        pairs = zip(self._outline.tensors(values), self._outline.tensors(prepared), strict=True)
        written = [(original, copy) for (each, original), (_, copy) in pairs if each.is_written]
        addresses = [original.data_ptr() for original, _ in written]
        if any(copy is not old and addresses.count(old.data_ptr()) > 1 for old, copy in written):
            raise ValueError(
                f"{self._outline.name}(): two written arguments share memory, so they must be "
                "contiguous"
            )
        return written

    def _run_native(self, values: Values) -> list[tuple[Any, bool]]:
        numbers = [value for each, value in self._outline.pair(values) if each.type[-1] == "n"]
        targets = self._targets[tuple(map(type, leaves_of(numbers)))]
        results = targets.run(lower(self._outline, values), lambda: self.settle(values))
        return [
            (torch.from_dlpack(result) if isinstance(result, _core.Tensor) else result, is_own)
            for result, is_own in results
        ]

    def _run_extension(self, values: Values) -> list[tuple[Any, bool]]:
        outline = self._outline
        # None leaves a default to pybind11, and a parameter with a default has a name.
        args = [
            v
            for each, v in outline.pair(values)
            if each.default is REQUIRED and not each.is_keyword_only
        ]
        others = list(outline.pair(values))[len(args) :]
        kwargs = {each.name: v for each, v in others if v is not None or each.default is not None}
        tensors = outline.tensors(values)
        watched = [(each, t) for each, t in tensors if not each.is_written and not t.is_inference()]
        versions = [tensor._version for _, tensor in watched]
        results = outline.split_results(self._operation.function(*args, **kwargs))
        for (each, tensor), version in zip(watched, versions, strict=True):
            if tensor._version != version and not any(p.is_written for p, _ in tensors):
                raise ValueError(f"{outline.name}() writes '{each.name}'; name it in mutates=")
        real = [None if result is None else _describe(result) for result in results]
        if real != (declared := self._declare(values)):
            raise RuntimeError(
                f"{outline.name}() returned {', '.join(map(_spell, real))}, but its operator "
                f"declared {', '.join(map(_spell, declared))}. "
                "Pass an out= that gives what it returns"
            )
        # The same object may also be an argument, or another result.
        objects = [id(each) for each in (*results, *(tensor for _, tensor in tensors))]
        return [
            (each, each is None or (objects.count(id(each)) == 1 and _is_own(each)))
            for each in results
        ]


def _is_own(result: Any) -> bool:
    """Whether it is contiguous, and its memory is torch's and no other tensor's."""
    storage = result.untyped_storage()
    # `storage` is one of the two.
    is_alone = result._use_count() == 1 and torch._C._storage_Use_Count(storage._cdata) == 2
    is_plain = result.is_contiguous() and not (result.is_conj() or result.is_neg())
    return bool(is_alone and storage.resizable() and is_plain and result.storage_offset() == 0)
