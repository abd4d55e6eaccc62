"""The record of what was timed, as data and as a table."""

from __future__ import annotations

import html
from typing import Any


def spell_config(config: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in config.items()) or "the defaults"


def _spell_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


class Trial(dict[str, Any]):
    """One variant, for one kind of call. Its fields are also items, so it can be a table's row."""

    def __init__(self, config: dict[str, Any], key: str) -> None:
        super().__init__(config=config, seconds=None, error=None, key=key)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a trial has no field '{name}'")
        return self[name]


class Trials(list[Trial]):
    """It prints as a table, in a notebook too."""

    def _rows(self) -> list[list[str]]:
        names = list(dict.fromkeys(name for trial in self for name in trial.config))
        rows = [["call", *names, "time", "result"]]
        groups: dict[str, list[Trial]] = {}
        for trial in self:
            groups.setdefault(trial.key, []).append(trial)
        for key, trials in groups.items():
            timed = sorted((t for t in trials if t.error is None), key=lambda t: t.seconds or 0)
            for place, trial in enumerate(timed + [t for t in trials if t.error is not None]):
                if trial.error is not None:
                    time, result = "", "dropped: " + trial.error.partition("\n")[0]
                else:
                    time = _spell_seconds(trial.seconds)
                    ratio = trial.seconds / timed[0].seconds if timed[0].seconds else 1
                    result = f"{ratio:.2f}x" if place else "best"
                values = [str(trial.config.get(name, "")) for name in names]
                rows.append(["" if place else key, *values, time, result])
        return rows

    def __repr__(self) -> str:
        if not self:
            return "(nothing was timed in this process)"
        rows = self._rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _repr_html_(self) -> str:
        def spell(row: list[str], tag: str) -> str:
            cells = (f'<{tag} style="text-align: left">{html.escape(text)}</{tag}>' for text in row)
            return f"<tr>{''.join(cells)}</tr>"

        head, *body = self._rows()
        return f"<table>{spell(head, 'th')}{''.join(spell(row, 'td') for row in body)}</table>"

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        printer.text(repr(self))
