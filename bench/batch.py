"""Build many variants, one by one or with build_many. It prints its figures as JSON."""

import json
import os
import sys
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


def resident_bytes() -> float:
    """Of this process and its compilers."""
    pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if os.getpid() in (int(path.parent.name), int(fields[1])):
            pages += int(fields[21])
    return pages * os.sysconf("SC_PAGE_SIZE")


def measure(language: str, way: str, count: int) -> list[float]:
    """Return the variants built per second, and the peak bytes in each half of the run."""
    hotjit.build_inline(**request(language, -1))
    requests = [request(language, variant) for variant in range(count)]
    samples, finished = [], threading.Event()

    def sample() -> None:
        while not finished.wait(0.25):
            samples.append(resident_bytes())

    threading.Thread(target=sample, daemon=True).start()
    start = time.perf_counter()
    if way == "loop":
        results = [hotjit.build_inline(**each) for each in requests]
    else:
        results = hotjit.build_many(requests)
    seconds = time.perf_counter() - start
    finished.set()
    assert all(isinstance(info, hotjit.BuildInfo) and not info.cache_hit for info in results)
    middle = len(samples) // 2
    return [count / seconds, max(samples[:middle], default=0), max(samples[middle:], default=0)]


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], int(sys.argv[3]))))
