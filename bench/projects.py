"""Times whole projects. measure.py runs each function in a process of its own."""

import os
import subprocess
import sys
import timeit
import uuid
from collections.abc import Callable
from pathlib import Path
from statistics import median

import hotjit
import workloads
from real_sources import TARGET

SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(
    name="small",
    ext_modules=[CUDAExtension("small", ["binding.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)"""
BINDING = """
#include <torch/extension.h>
torch::Tensor add_one(torch::Tensor x);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("add_one", &add_one); }"""


def _seconds(work: Callable[[], object]) -> float:
    return timeit.timeit(work, number=1)


def _heavy(kernels: int, space: str = "attention") -> str:
    """A source with that many kernels, whose code has never been built."""
    text = workloads.with_fresh_code(
        Path(__file__).with_name("sources").joinpath("attention.cu").read_text()
    )
    include, code = text.split("\n", 1)
    return f"#define KERNELS {kernels}\n{include}\nnamespace {space} {{{code}}}"


def _small(name: str) -> str:
    return workloads.with_fresh_code(f"#include <vector>\nfloat {name}() {{ return STEP; }}")


def _write(folder: str, texts: dict[str, str]) -> list[Path]:
    for name, text in texts.items():
        Path(folder, name).write_text(text)
    return [Path(folder, name) for name in texts]


def edits(folder: str, rounds: int) -> dict[str, list[float]]:
    """In a project of six files: an edit to a small one, and to the heavy one's host code."""
    hotjit.load(_write(folder, {"warm.cu": _heavy(1), "warm.cc": _small("warm")}), arch=TARGET)
    small, host, whole = [], [], []
    for _ in range(rounds):
        heavy = _heavy(32)
        texts = {"heavy.cu": heavy} | {f"small{i}.cc": _small(f"f{i}") for i in range(5)}
        files = _write(folder, texts)

        def load(files: list[Path] = files) -> float:
            return _seconds(lambda: hotjit.load(files, arch=TARGET))

        whole.append(load())
        _write(folder, {"small0.cc": _small("f0")})
        small.append(load())
        _write(folder, {"heavy.cu": heavy.replace("int length = 0;", "\nint length = 8;")})
        host.append(load())
    return {
        "Edit a small file, against the whole build": [median(small), median(whole)],
        "Edit only host code, against the whole build": [median(host), median(whole)],
    }


def like_files(folder: str, count: int, cores: int) -> float:
    """A cold build of that many files, each with three heavy kernels."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    hotjit.load(_write(folder, {f"warm{i}.cu": _heavy(1, f"s{i}") for i in range(2)}), arch=TARGET)
    files = _write(folder, {f"like{i}.cu": _heavy(3, f"s{i}") for i in range(count)})
    return _seconds(lambda: hotjit.load(files, arch=TARGET))


def first_launch(rounds: int) -> dict[str, list[float]]:
    def launch(kernels: int, is_lazy: bool) -> float:
        name = "attention::launch"
        options = {"cuda_sources": _heavy(kernels), "arch": TARGET, "functions": name}
        return _seconds(lambda: hotjit.load_inline(**options, lazy_kernels=is_lazy)[name](0))

    launch(1, is_lazy=False)
    turns = [[launch(32, is_lazy) for is_lazy in (True, False)] for _ in range(rounds)]
    work = "To the first launch of 32 heavy kernels: lazy, against eager"
    return {work: [median(samples) for samples in zip(*turns, strict=True)]}


def setup_py(folder: str, rounds: int) -> dict[str, list[float]]:
    """The edit is to the kernel, so ninja compiles that file and links."""
    # ./dev names Clang in CXX, and the peer is to be g++.
    environment = {name: value for name, value in os.environ.items() if name != "CXX"}

    def build(prefix: list[str], project: str) -> float:
        kernel = "#include <torch/extension.h>\n" + workloads.with_fresh_code(
            workloads.TORCH_KERNEL
        )
        _write(project, {"kernel.cu": kernel})
        command = [*prefix, sys.executable, "setup.py", "build_ext", "--inplace"]
        return _seconds(
            lambda: subprocess.run(
                command, cwd=project, env=environment, check=True, capture_output=True
            )
        )

    medians = []
    for prefix, count in (([sys.executable, "-m", "hotjit", "exec"], 2 * rounds), ([], 1)):
        project = f"{folder}/{uuid.uuid4()}"
        os.mkdir(project)
        _write(project, {"setup.py": SETUP, "binding.cpp": BINDING})
        build(prefix, project)
        medians.append(median(build(prefix, project) for _ in range(count)))
    return {"`setup.py build_ext` after an edit, against nvcc and g++": medians}
