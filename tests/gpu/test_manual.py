import json
import sys

import pytest
from support import docs, toolkit

EXAMPLES = docs.ROOT / "examples"
EXPECTED = {
    "demo.py": "count_threads(4) = 1024",
    "graph_capture.py": "agrees with torch",
    "moving_average.py": "agrees",
    "rms_norm.py": "agrees with torch",
    "rms_norm_cpu.py": "agrees with torch",
    "tile_sweep.py": "the fastest is {'TILE'",
}


@pytest.mark.parametrize("script", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_an_example_runs_on_the_gpu(script):
    output = toolkit.run(sys.executable, EXAMPLES / script)
    assert "no GPU" not in output
    assert EXPECTED[script] in output


@pytest.mark.parametrize("page", docs.pages_that_need("a GPU"))
def test_the_python_on_a_page_runs(page):
    names = {}
    exec(docs.program(page), names)
    if page == "README.md":
        assert names["y"].eq(names["x"] + 1).all()


def test_the_doctor_lists_each_gpu_and_builds_for_it(gpu_count):
    findings = json.loads(toolkit.run(sys.executable, "-m", "hotjit", "doctor", "--json"))
    gpus = [finding for finding in findings if finding["name"].startswith("GPU cuda:")]
    (trial,) = [finding for finding in findings if finding["name"] == "CUDA trial"]
    assert len(gpus) == gpu_count
    assert gpus[0]["version"] in trial["detail"]
