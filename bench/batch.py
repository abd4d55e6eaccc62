"""Build many variants one by one in one compiler process, and then with build_many."""

import argparse
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import hotjit

CPP = """
void scale(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = x[i] * VARIANT;
}"""
CUDA = """
__global__ void scale(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * VARIANT;
}"""


def request(language: str, variant: int) -> dict[str, Any]:
    flag = f"-DVARIANT={variant}"
    if language == "cpp":
        return {"cpp_sources": CPP, "extra_cflags": flag}
    return {"cuda_sources": CUDA, "extra_cuda_cflags": flag, "arch": "sm_90"}


def resident_mib() -> float:
    """Of this process and its compilers."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if os.getpid() in (int(path.parent.name), int(fields[1])):
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def measure(language: str, count: int, way: str) -> None:
    """Print the variants built per second, and the peak memory in each quarter of the run."""
    hotjit.build_inline(**request(language, -1))
    requests = [request(language, variant) for variant in range(count)]
    samples, finished = [], threading.Event()

    def sample() -> None:
        while not finished.wait(0.25):
            samples.append(resident_mib())

    threading.Thread(target=sample, daemon=True).start()
    start = time.perf_counter()
    if way == "loop":
        results = [hotjit.build_inline(**each) for each in requests]
    else:
        results = hotjit.build_many(requests)
    seconds = time.perf_counter() - start
    finished.set()
    assert all(isinstance(info, hotjit.BuildInfo) and not info.cache_hit for info in results)
    step = max(1, len(samples) // 4)
    peaks = [max(samples[i * step : (i + 1) * step], default=0) for i in range(4)]
    print(count / seconds, *(f"{peak:.0f}" for peak in peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--language", choices=["cpp", "cuda"], action="append")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--only", choices=["loop", "build_many"], help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.only:
        return measure(arguments.language[0], arguments.count, arguments.only)
    for language in arguments.language or ["cpp", "cuda"]:
        rates = {}
        for way in ("loop", "build_many"):
            command = [sys.executable, __file__, f"--language={language}", f"--only={way}"]
            with tempfile.TemporaryDirectory() as cache:
                rate, *peaks = subprocess.check_output(
                    [*command, f"--count={arguments.count}"],
                    env=os.environ | {"HOTJIT_CACHE_DIR": cache, "HOTJIT_REMOTE": ""},
                    text=True,
                ).split()
            rates[way] = float(rate)
            print(f"{language} {way}: {rates[way]:.1f}/s; MiB by quarter: {', '.join(peaks)}")
        print(f"{language} ratio: {rates['build_many'] / rates['loop']:.2f}")


if __name__ == "__main__":
    main()
