"""An operator's part in autograd. Plain calls that need no gradient do not come here."""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch.autograd import forward_ad

from hotjit import _libraries
from hotjit._operators.operation import Operation, refuse_gradient
from hotjit._operators.outline import Parameter, Values

Tensors = list[tuple[Parameter, Any]]


@functools.cache
def _refusal() -> Any:
    """An operator, so that a compiled backward pass fails as it runs, and not as it is traced."""

    def refuse(grad: Any, name: str, *kind: Any) -> Any:
        refuse_gradient(name)

    schema = "(Tensor grad, str name, SymInt[] shape, ScalarType dtype, Device device) -> Tensor"
    operator = torch.library.custom_op(
        "hotjit::no_gradient", refuse, mutates_args=(), schema=schema
    )
    operator.register_fake(
        lambda grad, name, shape, dtype, device: torch.empty(shape, dtype=dtype, device=device)
    )
    return operator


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
        # Now, since a backward pass from torch's cache may need it.
        self._refusal = None if backward else _refusal()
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
        originals = {index: inputs[index] for index in dirty}
        for index, tensor in originals.items():
            # A state that an earlier step wrote, such as a running mean, has lost its graph.
            if getattr(tensor.grad_fn, "hotjit_is_spent", False):
                tensor.detach_()
            # Autograd lets a function of ours write neither, and `copy_` has the rules for both.
            if tensor._is_view() or (tensor.is_leaf and tensor.requires_grad):
                inputs[index] = tensor.clone()
        if dirty:
            values = self._outline.with_tensors(values, inputs)
            tensors = self._outline.tensors(values)
        outputs = self._function.apply((values, tensors, dirty), *inputs)
        for index, tensor in originals.items():
            if inputs[index] is not tensor:
                tensor.copy_(inputs[index])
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
        changed = [inputs[index] for index in dirty]
        if changed:
            context.mark_dirty(*changed)
        if self._refusal:
            context.kinds = [(each.shape, each.dtype, each.device) for each in inputs]
        if self._keeps_results:
            saved += results + [tensor for each, tensor in tensors if each.is_written]
        context.save_for_backward(*saved)
        context.call = self._outline.blank(values), dirty
        return *results, *changed

    def _backward(self, context: Any, *grads: Any) -> tuple[Any, ...]:
        outline, (blanks, dirty) = self._outline, context.call
        needed = context.needs_input_grad[1:]
        if self._refusal:
            grad = next(each for each in grads if each is not None)
            pairs = zip(context.kinds, needed, strict=True)
            return None, *(
                self._refusal(grad, outline.name, *kind) if is_needed else None
                for kind, is_needed in pairs
            )
        context.hotjit_is_spent = not torch._C._autograd._get_current_graph_task_keep_graph()
        tensors = outline.tensors(blanks)
        count = len(grads) - len(dirty)
        by_index = dict(zip(dirty, grads[count:], strict=True))
        written = [by_index.get(i) for i, (each, _) in enumerate(tensors) if each.is_written]
        grad = outline.join_outputs(grads[:count], written, blanks)
        saved = context.saved_tensors
        inputs, outputs = saved[: len(tensors)], saved[len(tensors) :]
        result = outline.join_outputs(outputs[:count], outputs[count:], blanks) if outputs else None
        gradients = self._operation.differentiate(grad, result, blanks, inputs)
        return None, *(
            g if is_needed else None for g, is_needed in zip(gradients, needed, strict=True)
        )
