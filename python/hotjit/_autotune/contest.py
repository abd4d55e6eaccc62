"""Runs the variants of one call, checks them against each other, and times them."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from hotjit import _core
from hotjit._autotune.report import Trial, spell_config

_FEWEST_ROUNDS = 5
_MOST_ROUNDS = 100
_SECONDS_FOR_EACH = 0.05
# Python's float does not say what it was in C++, so it gets the tolerance of a float32.
_SCALAR_RTOL = 1e-3

Outcome = dict[str, object]  # by the name of each thing that a call returned or wrote


class Capturing(Exception):
    """The call's stream is being captured into a graph, so nothing has run."""


@dataclass
class Entrant:
    trial: Trial
    run: Callable[[_core.Rehearsal], object]
    failure: Exception | None = None
    times: list[float] = field(default_factory=list)

    def drop(self, failure: Exception) -> None:
        self.failure = failure
        self.trial["error"] = str(failure) or type(failure).__name__


class Contest:
    def __init__(
        self, name: str, rtol: float | None, atol: float | None, writes: Iterable[object] | None
    ) -> None:
        self._name = name
        self._rtol = rtol
        self._atol = atol
        self._rehearsal = _core.Rehearsal()
        self._rehearsal.ignores_obstacles = writes is not None
        for tensor in writes or ():
            self._rehearsal.watch(tensor)

    def hold(self, entrants: list[Entrant]) -> None:
        """Drop each entrant or give it a time, and leave the call's tensors as they were."""
        try:
            self._check(entrants)
            self._time(entrants)
        finally:
            self._rehearsal.close()

    def _attempt(self, entrant: Entrant) -> object:
        rehearsal = self._rehearsal
        try:
            return entrant.run(rehearsal)
        except Exception as error:
            if rehearsal.is_capturing:
                raise Capturing from None
            if rehearsal.obstacle:
                raise TypeError(
                    f"cannot tune {self._name}(): {rehearsal.obstacle}, "
                    "which hotjit cannot restore. List the tensors that it writes through that in "
                    "writes=, or pass writes=[] if repeating the call does no harm"
                ) from None
            entrant.drop(error)
        try:
            rehearsal.restore()
        except RuntimeError:
            # There is nothing left to restore the tensors with.
            self._rehearsal = _core.Rehearsal()
            raise RuntimeError(
                f"{self._name}() with {spell_config(entrant.trial.config)} has left the GPU "
                f"unusable: {entrant.failure}"
            ) from entrant.failure
        return None

    def _parts_of(self, value: object, name: str) -> Iterator[tuple[str, object]]:
        if isinstance(value, (dict, list, tuple)):
            yield f"the length of {name}", len(value)
            for index, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from self._parts_of(item, f"{name}[{index!r}]")
        elif isinstance(value, (int, float, str, bytes)):
            yield name, value
        else:
            yield name, self._rehearsal.read(value)

    def _difference(self, outcome: Outcome, expected: Outcome) -> str:
        for name, value in outcome.items():
            other = expected.get(name, value)
            if isinstance(value, _core.Values) and isinstance(other, _core.Values):
                if difference := value.find_difference(other, self._rtol, self._atol):
                    return f"in {name}, {difference}"
            elif value != other and not self._is_close(value, other):
                return f"{name} is {value!r}, and not {other!r}"
        return ""

    def _is_close(self, value: object, other: object) -> bool:
        if not (isinstance(value, float) and isinstance(other, float)):
            return False
        rtol = _SCALAR_RTOL if self._rtol is None else self._rtol
        are_nan = math.isnan(value) and math.isnan(other)
        return are_nan or math.isclose(value, other, rel_tol=rtol, abs_tol=self._atol or 0)

    def _check(self, entrants: list[Entrant]) -> None:
        """Keep the largest group that agrees. This first run also warms each variant up."""
        groups: list[tuple[Outcome, list[Entrant]]] = []
        for entrant in _standing(entrants):
            result = self._attempt(entrant)
            if entrant.failure:
                continue
            outcome: Outcome = dict(self._parts_of(result, "the result"))
            for index, (label, values) in enumerate(self._rehearsal.read_written()):
                outcome[f"{label} (tensor {index})" if label in outcome else label] = values
            group = next((g for first, g in groups if not self._difference(outcome, first)), None)
            if group is None:
                groups.append((outcome, [entrant]))
            else:
                group.append(entrant)
        groups.sort(key=lambda group: -len(group[1]))
        if len(groups) > 1 and len(groups[0][1]) == len(groups[1][1]):
            first, second = (spell_config(group[0].trial.config) for _, group in groups[:2])
            difference = self._difference(groups[1][0], groups[0][0])
            tie = RuntimeError(
                f"the variants of {self._name}() disagree, and no result has a majority. With "
                f"{second}, {difference} as with {first}. If that is rounding, pass rtol or atol"
            )
            for entrant in _standing(entrants):
                entrant.drop(tie)
            raise tie
        for outcome, group in groups[1:]:
            difference = self._difference(outcome, groups[0][0])
            for entrant in group:
                entrant.drop(RuntimeError(f"its results disagree with the others': {difference}"))

    def _time(self, entrants: list[Entrant]) -> None:
        """The variants take turns, so that a change in the machine's speed touches all alike."""
        deadline = time.monotonic() + _SECONDS_FOR_EACH * len(_standing(entrants))
        for rounds in range(_MOST_ROUNDS):
            if rounds >= _FEWEST_ROUNDS and time.monotonic() > deadline:
                break
            for entrant in _standing(entrants):
                self._attempt(entrant)
                entrant.times.append(self._rehearsal.seconds)
        for entrant in _standing(entrants):
            entrant.trial["seconds"] = statistics.median(entrant.times)


def _standing(entrants: list[Entrant]) -> list[Entrant]:
    return [entrant for entrant in entrants if entrant.failure is None]
