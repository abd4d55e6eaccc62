"""`hotjit.build_many`, what the drop-ins' versions share with it, and the worker's half."""

from __future__ import annotations

import contextlib
import importlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from hotjit import _core
from hotjit._build import build_inline, make_options
from hotjit._errors import CompileError, Diagnostic

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Arguments = dict[str, Any]
Result = TypeVar("Result")


def build_many(
    requests: Iterable[Mapping[str, Any]],
    *,
    executor: Executor | None = None,
    progress: bool = True,
) -> list[_core.BuildInfo | CompileError]:
    """Compile many modules into the cache, in parallel, and equal ones once.

    Args:
        requests: For each module, a dict of `build_inline`'s arguments.
        executor: Builds what the caches lack, on any machines that have the same toolchain.
        progress: Draw a bar on stderr, if that is a terminal.

    Returns:
        For each request, in order, a `BuildInfo` or the `CompileError` that it failed with.
    """
    return build_all(bind_all(requests, build_inline), make_options, executor, progress)


def bind_all(
    requests: Iterable[Mapping[str, Any]], function: Callable[..., Any]
) -> list[Arguments]:
    """Return each request as the arguments of `function`, with its defaults."""
    if isinstance(requests, (Mapping, str, bytes)):
        raise TypeError(f"requests must be a list of dicts, got {type(requests).__name__}")
    signature = inspect.signature(function)

    def bind(request: Mapping[str, Any]) -> Arguments:
        if not isinstance(request, Mapping):
            raise TypeError(
                f"expected a dict of {function.__name__}'s arguments, got {type(request).__name__}"
            )
        bound = signature.bind(**request)
        bound.apply_defaults()
        return dict(bound.arguments)

    return _for_each(bind, requests)


def _for_each(function: Callable[[Any], Result], requests: Iterable[Any]) -> list[Result]:
    results = []
    for index, request in enumerate(requests):
        try:
            results.append(function(request))
        except TypeError as error:
            raise TypeError(f"request {index}: {error}") from None
    return results


def fill_order(order: bytes, dialect: str) -> bytes:
    """Run on a worker, whose own packages take the place of the caller's."""
    here = make_options({})
    if dialect:
        here["dialect"] = vars(importlib.import_module(f"hotjit.{dialect}")._installed_dialect())
    return _core.fill_order(order, here)


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


class _Sender:
    """Hands orders to an executor, and keeps no future that has finished."""

    def __init__(self, executor: Executor, dialect: str) -> None:
        if not callable(getattr(executor, "submit", None)):
            raise TypeError(
                f"executor must be a concurrent.futures.Executor, got {type(executor).__name__}"
            )
        self._executor = executor
        self._dialect = dialect
        self._unfinished: dict[int, Future[bytes]] = {}

    def send(self, order: bytes, index: int, answer: _core.Answer) -> None:
        def settle(future: Future[bytes]) -> None:
            self._unfinished.pop(index, None)
            try:
                answer.give(future.result())
            except BaseException as error:  # a worker may raise SystemExit, too
                answer.fail(_describe(error))

        try:
            future = self._unfinished[index] = self._executor.submit(
                fill_order, order, self._dialect
            )
        except Exception as error:
            answer.fail(_describe(error))
        else:
            future.add_done_callback(settle)

    def cancel(self) -> None:
        for future in self._unfinished.copy().values():
            with contextlib.suppress(Exception):
                future.cancel()


def build_all(
    requests: list[Arguments],
    to_options: Callable[[Arguments], Arguments],
    executor: Executor | None,
    progress: bool,
    dialect: str = "",
    place: Callable[[Arguments, str], object] | None = None,
) -> list[_core.BuildInfo | CompileError]:
    """Build the requests. `place` is then given each one that succeeded, and its library's path."""
    prepared = _for_each(lambda request: _or_error(to_options, request), requests)
    options = [each for each in prepared if not isinstance(each, CompileError)]
    built = iter(_build(options, executor, progress, dialect))
    results = [each if isinstance(each, CompileError) else next(built) for each in prepared]
    for index, result in enumerate(results):
        if place is not None and not isinstance(result, CompileError):
            placed = _or_error(place, requests[index], result.path)
            results[index] = placed if isinstance(placed, CompileError) else result
    return results


def _or_error(function: Callable[..., Result], *arguments: object) -> Result | CompileError:
    try:
        return function(*arguments)
    except (OSError, ValueError, NotImplementedError) as error:
        return CompileError(str(error), [Diagnostic("", 0, 0, str(error))], str(error))


def _build(
    options: list[Arguments], executor: Executor | None, progress: bool, dialect: str
) -> list[_core.BuildInfo | CompileError]:
    if executor is None:
        return _core.build_many(options, None, bool(progress))
    sender = _Sender(executor, dialect)
    try:
        return _core.build_many(options, sender.send, bool(progress))
    finally:
        sender.cancel()
