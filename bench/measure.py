"""One measurement, in a process of its own. It prints a JSON list of seconds, or of bytes."""

import ctypes
import json
import os
import sys
import time
import timeit
from pathlib import Path

import workloads


def loads(loader: str, language: str, *sources: str) -> list[float]:
    load = workloads.loader(loader)
    seconds = []
    for source in sources:
        start = time.perf_counter()
        load(language, source, ["add_one"])
        seconds.append(time.perf_counter() - start)
    return seconds


def calls(loader: str, arguments: str) -> list[float]:
    if arguments == "torch":
        import torch

        a, b = torch.ones(8), torch.ones(8)
    elif arguments == "numpy":
        import numpy as np

        a, b = np.ones(8, np.float32), np.ones(8, np.float32)
    else:
        a, b = 1, 2
    module = workloads.loader(loader)("cpp", workloads.CALLED, ["take_tensors", "add"])
    function = module.add if arguments == "int" else module.take_tensors
    count = 100_000
    timer = timeit.Timer("function(a, b)", globals={"function": function, "a": a, "b": b})
    return [total / count for total in timer.repeat(9, count)]


def host_loop(loader: str, name: str) -> list[float]:
    import numpy as np

    x = np.random.default_rng(0).random((384, 384), np.float32)
    y = np.zeros_like(x)
    function = workloads.loader(loader)("cpp", workloads.HOST_LOOPS, ["matmul", "mandelbrot"])[name]
    return timeit.repeat(lambda: function(x, y), repeat=9, number=1)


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
