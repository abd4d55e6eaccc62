"""One measurement, in a process of its own. It prints its seconds, or bytes, as JSON."""

import ctypes
import importlib
import json
import os
import sys
import time
import timeit
from pathlib import Path
from statistics import median

import workloads


def loads(loader: str, language: str, *sources: str) -> list[float]:
    load = workloads.loader(loader)
    seconds = []
    for source in sources:
        start = time.perf_counter()
        load(language, source, ["add_one"])
        seconds.append(time.perf_counter() - start)
    return seconds


def hit(loader: str, language: str, source: str) -> list[float]:
    # tvm_ffi imports torch, which loads the CUDA runtime, so hotjit's process gets the same start.
    importlib.import_module("torch")
    return loads(loader, language, source)


def calls() -> dict[str, list[float]]:
    """hotjit's and the peer's median for each kind of call. They take turns, in one process."""
    import numpy as np
    import torch

    functions = ["take_tensors", "add", "make_like", "matmul", "mandelbrot"]
    source = workloads.CALLED + workloads.HOST_LOOPS
    modules = [
        workloads.loader(name)("cpp", source + workloads.RETURNING[name], functions)
        for name in ("hotjit", "tvm_ffi.cpp")
    ]
    for module in modules:
        assert isinstance(module["make_like"](*torch.ones(2, 8)), torch.Tensor)
    matrices = np.random.default_rng(0).random((2, 256, 256), np.float32)
    medians = {}
    for work, name, (a, b), count in (
        ("Call with two NumPy arrays", "take_tensors", np.ones((2, 8), np.float32), 20_000),
        ("Call with two torch tensors", "take_tensors", torch.ones(2, 8), 20_000),
        ("Call that returns a new torch tensor", "make_like", torch.ones(2, 8), 2_000),
        ("Call with two ints", "add", (1, 2), 20_000),
        ("Host loop: matrix product", "matmul", matrices, 1),
        ("Host loop: Mandelbrot set", "mandelbrot", matrices, 1),
    ):
        timers = [
            timeit.Timer("function(a, b)", globals={"function": module[name], "a": a, "b": b})
            for module in modules
        ]
        rounds = [[timer.timeit(count) / count for timer in timers] for _ in range(101)]
        medians[work] = [median(samples) for samples in zip(*rounds, strict=True)]
    return medians


def nvrtc_alone(library: str) -> list[float]:
    """The kernel's machine code, with no host code, from an NVRTC that has compiled before."""
    nvrtc = ctypes.CDLL(library)
    flags = [f"-arch=sm_{workloads.ARCH.replace('.', '')}".encode(), b"--minimal"]

    def compile_kernel() -> None:
        program, source = ctypes.c_void_p(), workloads.with_fresh_code(workloads.KERNEL).encode()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"kernel.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, len(flags), (ctypes.c_char_p * len(flags))(*flags)):
            raise RuntimeError(f"{library} refused the kernel")
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))

    return timeit.repeat(compile_kernel, repeat=10, number=1)[1:]


def _compilers_peak() -> int:
    (pid,) = (
        pid
        for pid in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        if Path(f"/proc/{pid}/comm").read_text() == "hotjit-compiler\n"
    )
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def first_load_and_peak(loader: str, language: str) -> list[float]:
    return [*loads(loader, language, workloads.fresh_source(loader, language)), _compilers_peak()]


def many_kernels(count: str) -> list[float]:
    """The seconds and the peak bytes."""
    load = workloads.loader("hotjit")
    load("cuda", workloads.many_kernels(1), None)
    source = workloads.many_kernels(int(count))
    return [timeit.timeit(lambda: load("cuda", source, None), number=1), _compilers_peak()]


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
