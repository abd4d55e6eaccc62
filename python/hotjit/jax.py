"""A module's functions as operators of JAX."""

from collections.abc import Callable, Iterable
from typing import Any

from hotjit._operators.jax_operator import Operator
from hotjit._operators.operation import Operation

__all__ = ["op"]


def op(
    function: Callable[..., Any],
    out: Callable[..., Any] | None = None,
    backward: Callable[..., Any] | None = None,
    mutates: str | Iterable[str] | None = None,
    name: str | None = None,
    launch: Callable[[Any], Any] | None = None,
) -> Callable[..., Any]:
    """Return a function that XLA calls itself, under `jit`, `vmap`, `grad` and `shard_map`.

    It returns the function's results, and then the new value of each argument that is written.

    Args:
        function: A module's function, template or kernel, or a tuned function.
        out: Gets the call's arguments, whose arrays have no data, and returns something with a
            `shape` and a `dtype` for each result. Needed only if the source does not show them.
        backward: `backward(grad, result, *args)` returns a gradient for each array argument.
        mutates: The names of the `hotjit::Tensor` parameters that the function writes.
        name: The name of XLA's target, which profiles show.
        launch: For a kernel, as in `hotjit.autotune`.
    """
    if name is not None and not (isinstance(name, str) and name and not name.startswith("$")):
        raise ValueError(f"name must be a string that does not start with $, got {name!r}")
    return Operator(Operation(function, out, backward, mutates, launch), name)
