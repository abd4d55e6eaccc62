"""Each source in sources/ must launch what nvcc's build launches: code, geometry and arguments."""

import ctypes
from pathlib import Path

import hotjit
import pytest
from support import toolkit
from support.producers import Array

SOURCES = sorted((Path(__file__).parent / "sources").glob("*.cu"))
FLAGS = ["-std=c++17", "-O3", "-arch=sm_90", "--expt-relaxed-constexpr", "--extended-lambda"]


def observe(cuda, run):
    cuda.reset()
    run()
    copies = [
        cuda.variables[call[2 if "FromSymbol" in call[0] else 1]][1]
        for call in cuda.calls
        if "Symbol" in call[0]
    ]
    return cuda.launches, copies


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_a_source_launches_what_nvccs_build_does(source, cuda, tmp_path):
    library = tmp_path / "reference.so"
    link = ["-shared", "-Xcompiler=-fPIC", "-cudart=none", "-cudadevrt=none", "-Xlinker", cuda.path]
    toolkit.run("nvcc", *FLAGS, "--no-compress", *link, source, "-o", library)
    reference = ctypes.CDLL(library)._Z3runPfi
    expected = observe(cuda, lambda: reference(ctypes.c_void_p(0x1000), 1024))

    module = hotjit.load(source, functions="run", extra_cuda_cflags=FLAGS, device_compiler="nvrtc")
    launches, symbol_sizes = observe(cuda, lambda: module.run(Array(), 1024))
    assert launches
    assert [a.symbol for a, b in zip(launches, expected[0], strict=True) if a != b] == []
    assert symbol_sizes == expected[1]
