"""One measurement, in a process of its own. It prints its seconds, or bytes, as JSON."""

import ctypes
import importlib
import json
import os
import sys
import tempfile
import time
import timeit
from pathlib import Path
from statistics import median
from typing import Any

import workloads
from real_sources import SOURCES, TARGET, time_tool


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
    # In a shared folder, hotjit's library would replace torch's, and torch would link it again.
    os.environ["TORCH_EXTENSIONS_DIR"] += f"-{loader}"
    return loads(loader, language, source)


def module_file(way: str, file: str, source: str) -> list[float]:
    """Save a CUDA module, or time its load."""
    importlib.import_module("torch")  # as for a hit
    import hotjit

    options = {"cuda_sources": source, "functions": ["add_one"], "arch": workloads.ARCH}
    ways = {
        "save": lambda: hotjit.save_module(hotjit.load_inline(**options), file),
        "alone": lambda: hotjit.load_module(file),
        "prebuilt": lambda: hotjit.load_inline(**options, prebuilt=file),
    }
    return [timeit.timeit(ways[way], number=1)]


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


def nvrtc_alone(library: str, file: str = "") -> list[float]:
    """A kernel's machine code, with no host code, from an NVRTC that has compiled its headers."""
    nvrtc = ctypes.CDLL(library)

    def compile_kernel(folder: str) -> None:
        text = SOURCES[file].fresh_kernel() if file else workloads.with_fresh_code(workloads.KERNEL)
        headers = Path(library).resolve().parents[1] / "include"
        options = [f"-I{headers}", f"-I{headers}/cccl", "-pch", f"--pch-dir={folder}"]
        options = [f"-arch={TARGET}", *(options if "#include" in text else ["--minimal"])]
        flags = (ctypes.c_char_p * len(options))(*(option.encode() for option in options))
        program = ctypes.c_void_p()
        nvrtc.nvrtcCreateProgram(ctypes.byref(program), text.encode(), b"kernel.cu", 0, None, None)
        if nvrtc.nvrtcCompileProgram(program, len(flags), flags):
            raise RuntimeError(f"{library} refused the kernel")
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))

    with tempfile.TemporaryDirectory() as folder:
        return timeit.repeat(lambda: compile_kernel(folder), repeat=6, number=1)[1:]


def _time_load(**options: Any) -> float:
    import hotjit

    return timeit.timeit(lambda: hotjit.load_inline(**options), number=1)


def real_loads(file: str, count: str) -> list[float]:
    """The seconds of each load, and then the peak bytes."""
    source = SOURCES[file]
    seconds = [_time_load(**source.options(source.fresh_text())) for _ in range(int(count))]
    return [*seconds, _compilers_peak()]


def real_floor(file: str, nvrtc: str) -> list[float]:
    import hotjit

    source = SOURCES[file]
    if not source.is_cuda:
        empty = "float run() { return STEP; }"
        return [_time_load(cpp_sources=workloads.with_fresh_code(empty)) for _ in range(6)][1:]
    if not source.needs_fallback:
        return nvrtc_alone(nvrtc, file)
    virtual = TARGET.replace("sm", "compute")
    info = hotjit.build_inline(cuda_sources=source.fresh_text(), arch=virtual)
    ptx = info.device_code(virtual).decode().rstrip("\0")
    return [time_tool("kernels.ptx", ptx, "ptxas", f"-arch={TARGET}")]


def torch_spellings(folder: str) -> dict[str, float]:
    """The median of each way to include torch. They take turns, and the first turn precompiles."""
    from hotjit.torch import load

    Path(folder, "own.h").write_text(workloads.OWN_HEADER)
    path = Path(folder, "operator.cu")

    def build(start: str, flags: list[str]) -> float:
        path.write_text(start + workloads.with_fresh_code(workloads.TORCH_OPERATOR))
        options: dict[str, Any] = {"extra_cuda_cflags": flags, "is_python_module": False}
        return timeit.timeit(lambda: load("bench", str(path), **options), number=1)

    spellings = workloads.TORCH_SPELLINGS
    turns = [[build(*spelling) for spelling in spellings.values()] for _ in range(8)]
    return dict(zip(spellings, map(median, zip(*turns[1:], strict=True)), strict=True))


def _compilers_peaks() -> list[int]:
    """The most bytes that each compiler process of this one has held."""
    children = Path("/proc/self/task").glob("*/children")
    return [
        int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
        for pid in " ".join(path.read_text() for path in children).split()
        if Path(f"/proc/{pid}/comm").read_text() == "hotjit-compiler\n"
    ]


def _compilers_peak() -> int:
    return max(_compilers_peaks())


def project(name: str, *arguments: str) -> Any:
    """A function of projects.py."""
    import projects

    return getattr(projects, name)(*(int(word) if word.isdigit() else word for word in arguments))


def like_files_and_peak(folder: str, count: str) -> list[float]:
    return [project("like_files", folder, count, "2"), sum(_compilers_peaks())]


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
