"""Time a hit and a build in a new cache of a given size. It prints its seconds as JSON."""

import json
import os
import statistics
import sys
import timeit
from pathlib import Path

import hotjit
from hotjit._core import Cache


def fill(cache: Path, count: int) -> None:
    """Neither a hit nor a build opens another key's entry, so these need hold no code."""
    for _ in range(count):
        key = os.urandom(16).hex()
        folder = cache / "v1" / "entries" / key[:2] / key
        folder.mkdir(parents=True, mode=0o700)
        (folder / f"{key}.so").write_bytes(b"filler")


def median_seconds(sources: list[str]) -> float:
    return statistics.median(hotjit.build_inline(source).seconds for source in sources)


def measure(count: int) -> list[float]:
    """Return the time of a hit, of a build, and of reading the statistics."""
    hotjit.build_inline("int f() { return 0; }")
    fill(Path(Cache().directory), count - 2)
    Cache().stats()
    command = timeit.timeit(Cache().stats, number=1)
    hit = median_seconds(["int f() { return 0; }"] * 2000)
    return [hit, median_seconds([f"int f() {{ return {n}; }}" for n in range(1, 40)]), command]


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]))))
