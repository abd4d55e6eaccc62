"""Time templates, accessors and tuned calls, each beside what it replaces. run.py prints it."""

import itertools
import json
import runpy
import timeit
from pathlib import Path
from statistics import median

import hotjit
import numpy as np
import torch
from real_sources import TARGET, time_tool

ROOT = Path(__file__).parents[1]
SOURCE = """
template <class T, int N = 1> void generic(const T* x, T* y) {}
void plain(const float* x, float* y) {}
void by_accessor(hotjit::Accessor<const float, 2> x, hotjit::Accessor<float, 2> y) {
  for (long i = 0; i < x.size(0); ++i)
    for (long j = 0; j < x.size(1); ++j) y(i, j) = 2 * x(i, j);
}
void by_hand(const float* x, float* y, long m, long n, long x0, long x1, long y0, long y1) {
  for (long i = 0; i < m; ++i)
    for (long j = 0; j < n; ++j) y[i * y0 + j * y1] = 2 * x[i * x0 + j * x1];
}
"""


def take_turns(statements: list[str], count: int, **names: object) -> list[float]:
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    rounds = [[timer.timeit(count) / count for timer in timers] for _ in range(101)]
    return [median(samples) for samples in zip(*rounds, strict=True)]


def calls() -> dict[str, list[float]]:
    module = hotjit.load_inline(SOURCE)
    names = {name: module[name] for name in ("generic", "plain", "by_accessor", "by_hand")}
    names["tuned"] = hotjit.autotune(module.generic, {"N": [1, 2]}, key="x")
    array, tensor, matrix = np.ones(4, np.float32), torch.ones(4), torch.ones(256, 256)
    rows = {
        "Call a template with two NumPy arrays, against a function": ("generic(x, x)", array),
        "With two torch tensors": ("generic(x, x)", tensor),
        "With those and a template parameter": ("generic(x, x, N=2)", tensor),
        "A tuned call with those": ("tuned(x, x)", tensor),
    }
    medians = {
        work: take_turns([call, "plain(x, x)"], 2000, x=x, **names)
        for work, (call, x) in rows.items()
    }
    loops = ["by_accessor(x, y)", "by_hand(x, y, 256, 256, 256, 1, 256, 1)"]
    medians["A host loop with `Accessor`, against strides by hand"] = take_turns(
        loops, 20, x=matrix, y=matrix.clone(), **names
    )
    return medians


def instantiations() -> dict[str, list[float]]:
    source = runpy.run_path(str(ROOT / "examples/rms_norm.py"))["SOURCE"]
    module = hotjit.load_inline(cuda_sources=source, arch=TARGET)
    headers = "#include <cuda_bf16.h>\n#include <hotjit/accessor.h>\n"
    names = (f"backward<nv_bfloat16, {block}>" for block in itertools.count(32, 32))
    module[next(names)]  # precompiles the headers
    turns = []
    for name in itertools.islice(names, 5):
        text = f"{headers}{source}auto kernel = &{name};"
        nvcc = ["nvcc", f"-arch={TARGET}", f"-I{ROOT / 'include'}", "-shared", "-Xcompiler=-fPIC"]
        ours = timeit.timeit(lambda name=name: module[name], number=1)
        turns.append((ours, time_tool("kernels.cu", text, *nvcc)))
    work = "A new instantiation of RMSNorm's backward pass, against nvcc"
    return {work: [median(samples) for samples in zip(*turns, strict=True)]}


if __name__ == "__main__":
    print(json.dumps(instantiations() | calls()))
