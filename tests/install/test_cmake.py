import os
import subprocess

from support import processes, toolkit
from support.docs import ROOT


def build_and_run_example(folder, definition):
    toolkit.run("cmake", "-S", ROOT / "examples", "-B", folder, definition)
    toolkit.run("cmake", "--build", folder)
    return processes.run([folder / "embedding"], PATH="")[0]


def test_an_installation_serves_find_package_after_it_has_moved(tmp_path):
    first, moved = tmp_path / "first", tmp_path / "moved"
    toolkit.run("cmake", "--install", ROOT / "build/dev", "--component", "core", "--prefix", first)
    first.rename(moved)
    output = build_and_run_example(tmp_path / "build", f"-DCMAKE_PREFIX_PATH={moved}")
    assert output.startswith("1 + 2 = 3\n3 * 10 = 30\n")
    assert f"{moved}/lib/libhotjit.so" in toolkit.run("ldd", tmp_path / "build/embedding")


def test_a_build_without_llvm_says_what_to_install(tmp_path):
    hidden = ["/usr/bin", "/bin", "/usr/lib/llvm-22/bin", *os.environ["PATH"].split(":")]
    script = tmp_path / "hide.cmake"
    script.write_text(f'set(CMAKE_IGNORE_PATH "{";".join(hidden)}")')
    command = ["cmake", "-S", ROOT, "-B", tmp_path, f"-DCMAKE_PROJECT_hotjit_INCLUDE={script}"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode != 0
    assert "cannot find LLVM 22" in result.stderr
    assert "apt-get install libclang-22-dev llvm-22-dev" in result.stderr
    assert "micromamba install -c conda-forge clangdev=22" in result.stderr
