"""The examples check their own results. test_docs.py builds and runs the one in C++."""

import sys

import pytest
from support import docs, toolkit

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
