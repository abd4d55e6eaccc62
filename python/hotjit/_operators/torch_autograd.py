"""An operator's part in autograd. Plain calls that need no gradient do not come here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from hotjit import _libraries
from hotjit._operators.operation import Operation
from hotjit._operators.outline import Parameter, Values

Tensors = list[tuple[Parameter, Any]]


class Autograd:
    def __init__(self, operation: Operation, overload: Any) -> None:
        self._operation = operation
        self._outline = operation.outline
        self._overload = overload
        # What `backward` never reads is not kept, and so may be freed or changed in place.
        backward = operation.backward
        shown = enumerate(self._outline.shown, start=2)
        self._kept = {each.name for index, each in shown if backward and backward.reads(index)}
        self._kept |= {each.name for each in self._outline.shown if each.is_keyword_only}
        self._keeps_results = bool(backward and backward.reads(1))
        steps = {"forward": staticmethod(self._forward), "backward": staticmethod(self._backward)}
        self._function: Any = type(overload._opname, (torch.autograd.Function,), steps)

    def __call__(self, values: Values) -> Any:
        tensors = self._outline.tensors(values)
        inputs = [tensor for _, tensor in tensors]
        if forward_ad._current_level >= 0 and any(
            forward_ad.unpack_dual(tensor).tangent is not None for tensor in inputs
        ):
            raise NotImplementedError(f"{self._outline.name}() has no forward-mode derivative")
        if not (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)):
            return self._redispatch(values, tensors)
        dirty = [
            index
            for index, (each, tensor) in enumerate(tensors)
            if each.is_written and (tensor.is_floating_point() or tensor.is_complex())
        ]
        if dirty:
            inputs = [inputs[index] for index in _dirty_first(dirty, len(inputs))]
        outputs = self._function.apply((values, tensors, dirty), *inputs)
        return self._outline.join_results(outputs[: len(outputs) - len(dirty)])

    def _redispatch(self, values: Values, tensors: Tensors) -> Any:
        args, kwargs = self._outline.unbind(values)
        with torch._C._AutoDispatchBelowAutograd():
            returned = self._overload(*args, **kwargs)
        # The backend sees only what a subclass wraps.
        for parameter, tensor in tensors:
            if parameter.is_written:
                _libraries.bump_version(tensor)
        return returned

    def _forward(
        self, context: Any, call: tuple[Values, Tensors, list[int]], *inputs: Any
    ) -> tuple[Any, ...]:
        values, tensors, dirty = call
        saved = [
            None if each.name not in self._kept else tensor.clone() if each.is_written else tensor
            for each, tensor in tensors
        ]
        results = self._outline.split_results(self._redispatch(values, tensors))
        if dirty:
            context.mark_dirty(*inputs[: len(dirty)])
        if self._keeps_results:
            saved += results + [tensor for each, tensor in tensors if each.is_written]
        context.save_for_backward(*saved)
        context.call = self._outline.blank(values), dirty
        return *results, *inputs[: len(dirty)]

    def _backward(self, context: Any, *grads: Any) -> tuple[Any, ...]:
        outline, (blanks, dirty) = self._outline, context.call
        tensors = outline.tensors(blanks)
        count = len(grads) - len(dirty)
        by_index = dict(zip(dirty, grads[count:], strict=True))
        written = [by_index.get(i) for i, (each, _) in enumerate(tensors) if each.is_written]
        grad = outline.join_outputs(grads[:count], written, blanks)
        saved = context.saved_tensors
        inputs, outputs = saved[: len(tensors)], saved[len(tensors) :]
        result = outline.join_outputs(outputs[:count], outputs[count:], blanks) if outputs else None
        gradients = self._operation.differentiate(grad, result, blanks, inputs)
        pairs = zip(_dirty_first(dirty, len(tensors)), context.needs_input_grad[1:], strict=True)
        return None, *(gradients[index] if is_needed else None for index, is_needed in pairs)


def _dirty_first(dirty: Sequence[int], count: int) -> list[int]:
    """Autograd takes a written view for the first input, whichever it is."""
    return [*dirty, *sorted(set(range(count)).difference(dirty))]
