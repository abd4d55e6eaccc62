"""`hotjit cache`: lists, checks, trims and carries the cache."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

from hotjit._core import Cache

_KEY_DIGITS = 12
_LISTS = ("targets", "functions", "settings")


def _size(size: float) -> str:
    for unit in ("B", "KiB", "MiB", "GiB", "TiB"):
        if size < 1024 or unit == "TiB":
            break
        size /= 1024
    return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"


def _duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds * 1000:.0f} ms"


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def _printable(value: object) -> str:
    """Keep a name or a path from breaking a table, or from steering the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value))


def _print_table(rows: Sequence[Sequence[object]], right_aligned: Sequence[int] = ()) -> None:
    cells = [[_printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (
            cell.rjust(width) if column in right_aligned else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(padded).rstrip())


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def _print_report(verb: str, report: dict[str, Any], arguments: argparse.Namespace) -> None:
    for problem in report["problems"]:
        print(f"hotjit: warning: {_printable(problem)}", file=sys.stderr)
    if arguments.json:
        _print_json(report)
    else:
        noun = "entry" if report["entries"] == 1 else "entries"
        print(f"{verb} {report['entries']} {noun} ({_size(report['size'])})")


def _matching(
    entries: list[dict[str, Any]], wanted: str, fewest_digits: int = 1
) -> list[dict[str, Any]]:
    """The entries that have this name, or else this key or start of a key."""
    if named := [entry for entry in entries if wanted and entry["name"] == wanted]:
        return named
    is_long_enough = len(wanted) >= fewest_digits
    found = [entry for entry in entries if is_long_enough and entry["key"].startswith(wanted)]
    keys = {entry["key"] for entry in found}
    if not keys:
        raise ValueError(f"no entry has the key or the name {wanted!r}")
    if len(keys) > 1:
        raise ValueError(f"{len(keys)} keys start with {wanted!r}; give more digits")
    return found


def _keys_matching(cache: Cache, wanted: list[str], fewest_digits: int = 1) -> list[str]:
    entries = cache.entries() if wanted else []
    return [entry["key"] for each in wanted for entry in _matching(entries, each, fewest_digits)]


def _ls(arguments: argparse.Namespace) -> int:
    entries = Cache().entries()
    if arguments.json:
        _print_json(entries)
        return 0
    rows = [
        (
            entry["key"][:_KEY_DIGITS],
            entry["kind"],
            entry["origin"],
            _size(entry["size"]),
            entry["hits"],
            _duration(entry["build_seconds"]),
            _date(entry["last_used"]),
            entry["name"],
        )
        for entry in entries
    ]
    heading = ("KEY", "KIND", "ORIGIN", "SIZE", "HITS", "BUILD", "LAST USED", "NAME")
    _print_table([heading, *rows], right_aligned=(3, 4, 5))
    return 0


def _stats(arguments: argparse.Namespace) -> int:
    cache = Cache()
    stats = {"directory": cache.directory, **cache.stats()}
    if arguments.json:
        _print_json(stats)
        return 0
    loads = stats["hits"] + stats["misses"]
    reasons = sorted(stats["misses_by_reason"].items(), key=lambda item: -item[1])
    _print_table(
        [
            ("directory", stats["directory"]),
            ("size", f"{_size(stats['size'])} of {_size(stats['size_limit'])}"),
            ("modules", stats["modules"]),
            ("preludes", stats["preludes"]),
            ("evictions", stats["evictions"]),
            ("hits", f"{stats['hits']} ({stats['hits'] / loads:.0%})" if loads else 0),
            ("misses", stats["misses"]),
            *((f"  {reason}", count) for reason, count in reasons),
            ("time saved", _duration(stats["seconds_saved"])),
        ]
    )
    return 0


def _show(arguments: argparse.Namespace) -> int:
    found = _matching(Cache().entries(), arguments.key)
    entries = [entry | Cache.inputs_of(entry["path"]) for entry in found]
    if arguments.json:
        _print_json(entries)
        return 0
    for entry in entries:
        if entry is not entries[0]:
            print()
        _print_table(
            [
                *((field, entry[field]) for field in ("key", "name", "kind", "origin", "path")),
                ("size", _size(entry["size"])),
                ("built", f"{_date(entry['created'])}, in {_duration(entry['build_seconds'])}"),
                ("last used", _date(entry["last_used"])),
                ("hits", entry["hits"]),
                *(("source", source) for source in entry["sources"]),
                *((kind, " ".join(entry[kind])) for kind in _LISTS if entry[kind]),
                *((kind, shlex.join(flags)) for kind, flags in entry["flags"].items()),
                *entry["tools"].items(),
                *(("user file", path) for path in entry["user_files"]),
                ("toolchain files", len(entry["toolchain_files"])),
                ("absent files", len(entry["absent_files"])),
            ]
        )
    return 0


def _verify(arguments: argparse.Namespace) -> int:
    report = Cache().verify()
    _print_report("verified", report, arguments)
    return 1 if report["problems"] else 0


def _prune(arguments: argparse.Namespace) -> int:
    report = Cache().prune(arguments.size)
    _print_report("removed", report, arguments)
    return 1 if report["problems"] else 0


def _rm(arguments: argparse.Namespace) -> int:
    cache = Cache()
    # Otherwise the name of an entry that is gone, such as "add", could match another's key.
    report = cache.remove(_keys_matching(cache, arguments.keys, fewest_digits=6))
    _print_report("removed", report, arguments)
    return 1 if report["problems"] else 0


def _clear(arguments: argparse.Namespace) -> int:
    report = Cache().clear()
    _print_report("removed", report, arguments)
    return 1 if report["problems"] else 0


def _export(arguments: argparse.Namespace) -> int:
    cache = Cache()
    keys = _keys_matching(cache, arguments.keys)
    _print_report("exported", cache.export_bundle(arguments.file, keys), arguments)
    return 0


def _import(arguments: argparse.Namespace) -> int:
    _print_report("imported", Cache().import_bundle(arguments.file), arguments)
    return 0


def define(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(
        name: str, run: Callable[[argparse.Namespace], int], summary: str
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--json", action="store_true", help="print JSON")
        command.set_defaults(run=run)
        return command

    key_help = "a key, the start of one, or a module's name"
    add("ls", _ls, "list the entries, the most recently used first")
    add("stats", _stats, "show the size, the hits, the misses by reason and the time saved")
    show = add("show", _show, "show an entry and what it was built from")
    show.add_argument("key", metavar="KEY", help=key_help)
    add("verify", _verify, "check every entry, and remove the damaged ones")
    prune = add("prune", _prune, "remove abandoned files and the least recently used entries")
    prune.add_argument("--size", default="", help="the size to keep (default: HOTJIT_CACHE_SIZE)")
    add("rm", _rm, "remove entries").add_argument("keys", metavar="KEY", nargs="+", help=key_help)
    add("clear", _clear, "remove every entry, and reset the statistics")
    export = add("export", _export, "write modules to a bundle for another machine")
    export.add_argument("file", metavar="FILE")
    export.add_argument(
        "keys", metavar="KEY", nargs="*", default=[], help=f"{key_help} (default: all)"
    )
    add("import", _import, "add a bundle's modules").add_argument("file", metavar="FILE")
