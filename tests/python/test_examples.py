"""The examples check their own results. test_docs.py builds and runs the one in C++."""

import shutil
import sys

import pytest
from support import docs, processes, toolkit

EXAMPLES = docs.ROOT / "examples"
EXPECTED = {
    "demo.py": "add(1, 2) = 3",
    "graph_capture.py": "built 2 kernels",
    "moving_average.py": "agrees",
    "rms_norm.py": "built backward<__nv_bfloat16, 256>",
    "rms_norm_cpu.py": "agrees with torch",
    "tile_sweep.py": "built KernelInfo(name='product<64, 8>'",
}


@pytest.mark.parametrize("script", sorted({*EXPECTED, *(p.name for p in EXAMPLES.glob("*.py"))}))
def test_a_python_example_runs_without_a_gpu(script, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    output = toolkit.run(sys.executable, EXAMPLES / script)
    assert EXPECTED[script] in output


def test_the_example_package_installs_and_runs_with_compiling_forbidden(tmp_path):
    checkout = shutil.copytree(EXAMPLES / "package", tmp_path / "checkout")
    pip = [sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-deps"]
    toolkit.run(*pip, "--no-index", "--target", tmp_path / "installed", checkout)
    shutil.rmtree(checkout)
    code = """
        import clamp_kernels, hotjit, numpy as np
        for dtype in (np.float32, np.float64):
            x = np.arange(5, dtype=dtype)
            clamp_kernels.clamp(x[::2], 1, 3)
            print(x.tolist())
        try:
            clamp_kernels.clamp(np.arange(5), 1, 3)
        except hotjit.CompileError as error:
            print(error)"""
    elsewhere = {"HOTJIT_CACHE_DIR": tmp_path / "cache", "PYTHONPATH": tmp_path / "installed"}
    lines = processes.run_python(code, HOTJIT_NO_COMPILE=1, **elsewhere).splitlines()
    assert lines[:2] == ["[1.0, 1.0, 2.0, 3.0, 3.0]"] * 2
    assert lines[2].startswith("HOTJIT_NO_COMPILE is set")
