import os
import shlex
import sys
from pathlib import Path

import hotjit
import pytest
from support import toolkit

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize(
    ("script", "expected"),
    [("demo.py", "add(1, 2) = 3"), ("moving_average.py", "agrees"), ("rms_norm.py", "rms_norm")],
)
def test_a_python_example_runs(script, expected):
    assert expected in toolkit.run(sys.executable, EXAMPLES / script)


def config(*flags):
    return shlex.split(toolkit.run(sys.executable, "-m", "hotjit", "config", *flags))


def test_the_cpp_example_builds_with_hotjit_config_and_shares_its_cache_with_python(tmp_path):
    program = tmp_path / "embedding"
    toolkit.run(
        os.environ.get("CXX", "g++"),
        "-std=c++17",
        EXAMPLES / "embedding.cc",
        *config("--cxxflags", "--ldflags"),
        "-o",
        program,
    )
    source = (EXAMPLES / "embedding.cc").read_text().split('R"(')[1].split(')"')[0]
    hotjit.build_inline(source)
    assert toolkit.run(program).startswith("1 + 2 = 3\n3 * 10 = 30\nloaded from the cache")


def test_the_cpp_example_builds_with_find_package(tmp_path):
    toolkit.run("cmake", "-S", EXAMPLES, "-B", tmp_path, f"-Dhotjit_DIR={config('--cmake-dir')[0]}")
    toolkit.run("cmake", "--build", tmp_path)
    assert toolkit.run(tmp_path / "embedding").startswith("1 + 2 = 3\n")
