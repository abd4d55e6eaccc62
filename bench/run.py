"""Time hotjit beside apache-tvm-ffi and torch, on the same sources, in one run. It needs no GPU."""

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
PEERS = {
    "hotjit": "tvm_ffi.cpp",
    "hotjit.tvm_ffi": "tvm_ffi.cpp",
    "hotjit.torch": "torch.utils.cpp_extension",
}


def measure(cache: Path, *arguments: str) -> list[float]:
    environment = os.environ | {
        "HOTJIT_CACHE_DIR": str(cache / "hotjit"),
        "TVM_FFI_CACHE_DIR": str(cache / "tvm-ffi"),
        "TVM_FFI_CUDA_ARCH_LIST": workloads.ARCH,
        "TORCH_EXTENSIONS_DIR": str(cache / "torch"),
        "TORCH_CUDA_ARCH_LIST": workloads.ARCH,
    }
    command = [sys.executable, str(Path(__file__).with_name("measure.py")), *arguments]
    return json.loads(subprocess.check_output(command, env=environment))


def spell(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{seconds * 1e9:,.0f} ns"
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def print_row(work: str, ours: float, theirs: float) -> None:
    print(f"| {work} | {spell(ours)} | {spell(theirs)} | {theirs / ours:.1f}x |", flush=True)


def report(ours: str, work: str, sample: Callable[[str], list[float]], rounds: int) -> None:
    """Print the ratio of medians. The loaders take turns, so that drift hits both."""
    seconds: dict[str, list[float]] = {ours: [], PEERS[ours]: []}
    for _ in range(rounds):
        for loader, samples in seconds.items():
            samples += sample(loader)
    print_row(f"`{ours}`, {work}", *map(median, seconds.values()))


def report_builds(scratch: Path, language: str, rounds: int) -> None:
    cache = scratch / "shared"
    known = workloads.fresh_source("hotjit", language)
    for loader in ("hotjit", PEERS["hotjit"]):
        measure(cache, "loads", loader, language, known)

    def build(loader: str, count: int, cache: Path = cache) -> list[float]:
        sources = [workloads.fresh_source(loader, language) for _ in range(count)]
        return measure(cache, "loads", loader, language, *sources)

    def very_first(loader: str) -> list[float]:
        return build(loader, 1, Path(tempfile.mkdtemp(dir=scratch)))

    def hit(loader: str) -> list[float]:
        return measure(cache, "loads", loader, language, known)

    name = LANGUAGES[language]
    report("hotjit", f"{name}: very first build, empty cache", very_first, rounds)
    report("hotjit", f"{name}: cold build, new process", lambda loader: build(loader, 1), rounds)
    report(
        "hotjit",
        f"{name}: cold build, warm process",
        lambda loader: build(loader, rounds + 3)[1:],
        1,
    )
    report("hotjit", f"{name}: hit, new process", hit, 3 * rounds)


def report_drop_in(scratch: Path, ours: str, language: str, rounds: int) -> None:
    """The peers have no state to warm, so one series of their cold builds serves for both rows."""
    cache = Path(tempfile.mkdtemp(dir=scratch))

    def build(loader: str, count: int) -> list[float]:
        sources = [workloads.fresh_source(loader, language) for _ in range(count)]
        return measure(cache, "loads", loader, language, *sources)

    first, *cold = build(ours, rounds + 5)
    theirs = median(build(PEERS[ours], rounds))
    print_row(f"`{ours}`, {LANGUAGES[language]}: very first build, empty cache", first, theirs)
    print_row(f"`{ours}`, {LANGUAGES[language]}: cold build, warm process", median(cold), theirs)


def report_calls(scratch: Path, rounds: int) -> None:
    for kind, name in (("numpy", "NumPy arrays"), ("torch", "torch tensors"), ("int", "ints")):
        report(
            "hotjit",
            f"call with two {name}",
            lambda loader, kind=kind: measure(scratch / "shared", "calls", loader, kind),
            rounds,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="samples of each slow row")
    parser.add_argument("--only", choices=PEERS, action="append", help="an entry point to time")
    arguments = parser.parse_args()

    print("| Work | hotjit | Peer | Ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as directory:
        for ours in arguments.only or PEERS:
            for language in LANGUAGES:
                if ours == "hotjit":
                    report_builds(Path(directory), language, arguments.rounds)
                else:
                    report_drop_in(Path(directory), ours, language, arguments.rounds)
            if ours == "hotjit":
                report_calls(Path(directory), arguments.rounds)


if __name__ == "__main__":
    main()
