"""Time hotjit beside apache-tvm-ffi, on the same sources, in one run. It needs no GPU."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

import workloads

LANGUAGES = {"cpp": "C++", "cuda": "CUDA"}


def measure(cache: Path, *arguments: str) -> list[float]:
    environment = os.environ | {
        "HOTJIT_CACHE_DIR": str(cache / "hotjit"),
        "TVM_FFI_CACHE_DIR": str(cache / "tvm-ffi"),
        "TVM_FFI_CUDA_ARCH_LIST": workloads.ARCH,
    }
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), *arguments]
    return json.loads(subprocess.check_output(command, env=environment))


def spell(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{seconds * 1e9:,.0f} ns"
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def report(work: str, sample: Callable[[str], list[float]], rounds: int) -> None:
    """Print the ratio of medians. The loaders take turns, so that drift hits both."""
    seconds: dict[str, list[float]] = {"hotjit": [], "tvm-ffi": []}
    for _ in range(rounds):
        for loader, samples in seconds.items():
            samples += sample(loader)
    ours, theirs = median(seconds["hotjit"]), median(seconds["tvm-ffi"])
    print(f"| {work} | {spell(ours)} | {spell(theirs)} | {theirs / ours:.1f}x |", flush=True)


def report_builds(scratch: Path, language: str, rounds: int) -> None:
    cache = scratch / "shared"
    known = workloads.fresh_source(language)
    for loader in ("hotjit", "tvm-ffi"):
        measure(cache, "loads", loader, language, known)

    def build(loader: str, count: int, cache: Path = cache) -> list[float]:
        sources = [workloads.fresh_source(language) for _ in range(count)]
        return measure(cache, "loads", loader, language, *sources)

    def very_first(loader: str) -> list[float]:
        return build(loader, 1, Path(tempfile.mkdtemp(dir=scratch)))

    def hit(loader: str) -> list[float]:
        return measure(cache, "loads", loader, language, known)

    name = LANGUAGES[language]
    report(f"{name}: very first build, empty cache", very_first, rounds)
    report(f"{name}: cold build, new process", lambda loader: build(loader, 1), rounds)
    report(f"{name}: cold build, warm process", lambda loader: build(loader, rounds + 3)[1:], 1)
    report(f"{name}: hit, new process", hit, 3 * rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="samples of each slow row")
    rounds = parser.parse_args().rounds

    print("| Work | hotjit | tvm-ffi | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        for language in LANGUAGES:
            report_builds(scratch, language, rounds)
        for kind, name in (("numpy", "NumPy arrays"), ("torch", "torch tensors"), ("int", "ints")):
            report(
                f"Call with two {name}",
                lambda loader, kind=kind: measure(scratch / "shared", "calls", loader, kind),
                rounds,
            )


if __name__ == "__main__":
    main()
