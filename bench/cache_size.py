"""Time a hit and a build in a cache of ten entries, and in one of 100,000."""

import os
import statistics
import tempfile
import time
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


def median_ms(sources: list[str]) -> float:
    return statistics.median(hotjit.build_inline(source).seconds for source in sources) * 1e3


def main() -> None:
    for count in (10, 100_000):
        with tempfile.TemporaryDirectory() as cache:
            os.environ["HOTJIT_CACHE_DIR"] = cache
            hotjit.build_inline("int f() { return 0; }")
            fill(Path(cache), count - 2)
            Cache().stats()
            start = time.perf_counter()
            Cache().stats()
            command = (time.perf_counter() - start) * 1e3
            hit = median_ms(["int f() { return 0; }"] * 2000)
            build = median_ms([f"int f() {{ return {n}; }}" for n in range(1, 40)])
            print(f"{count} entries: hit {hit:.2f}, build {build:.1f}, stats {command:.0f} ms")


if __name__ == "__main__":
    main()
