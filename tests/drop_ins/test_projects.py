"""Projects that build with setup.py, or through torch's private function."""

import os
import shutil
import sys
from pathlib import Path

import hotjit.torch
import hotjit.tvm_ffi
import pytest
import tvm_ffi
from support import toolkit
from support.cache import hotjit_command, query
from support.processes import run, run_python

PROJECT = {
    "setup.py": """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension
setup(
    name="small",
    ext_modules=[CUDAExtension("small", ["binding.cpp", "kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)""",
    "binding.cpp": """
#include <torch/extension.h>
int64_t count(torch::Tensor x);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("count", &count); }""",
    "kernel.cu": """
#include <torch/types.h>
__global__ void fill(c10::Half* x) { *x = 1; }
int64_t count(torch::Tensor x) {
  if (x.is_cuda()) fill<<<1, 1>>>(x.data_ptr<c10::Half>());
  return x.numel();
}""",
}


def toolkit_as_wheels(folder):
    """It has no programs, no lib64, and no library without a version in its name."""
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(toolkit.home() / "include")
    for library in (toolkit.home() / "lib64").glob("*.so.*"):
        (folder / "lib" / library.name).symlink_to(library)
    return folder


def test_pip_builds_a_cuda_extension_with_no_nvcc(tmp_path):
    (tmp_path / "small").mkdir()
    for name, text in PROJECT.items():
        (tmp_path / "small" / name).write_text(text)
    path = [folder for folder in os.get_exec_path() if not shutil.which("nvcc", path=folder)]
    hotjit_command(
        *("exec", sys.executable, "-m", "pip", "install", "--no-build-isolation", "--no-index"),
        *("--no-deps", "--target", tmp_path / "site", tmp_path / "small"),
        PATH=os.pathsep.join(path),
        HOTJIT_CUDA_HOME=toolkit_as_wheels(tmp_path / "wheels"),
        **dict.fromkeys(["CUDA_HOME", "CXX"]),
    )
    assert {"binding.cpp", "kernel.cu"} <= {entry["name"] for entry in query("ls")}
    (library,) = (tmp_path / "site").glob("small*.so")
    assert "hotjit" not in toolkit.run("readelf", "-d", library)
    script = "import torch, small; print(small.count(torch.ones(3)))"
    assert run_python(script, PYTHONPATH=tmp_path / "site") == "3"


def test_an_object_needs_only_as_much_of_its_package_as_its_source_uses(tmp_path):
    source = "#include <tvm/ffi/c_api.h>\nint main() { return kTVMFFIInt; }"
    (tmp_path / "a.cc").write_text(source)
    include = f"-I{tvm_ffi.libinfo.find_include_path()}"
    hotjit_command("c++", include, "-c", tmp_path / "a.cc", "-o", tmp_path / "a.o")
    toolkit.run("g++", tmp_path / "a.o", "-o", tmp_path / "a")
    run([tmp_path / "a"], status=1)


def test_torchs_private_function_is_redirected(tmp_path):
    (tmp_path / "a.cpp").write_text(
        '#include <torch/extension.h>\nPYBIND11_MODULE(private_way, m) { m.attr("n") = 4; }'
    )
    (tmp_path / "private_way").mkdir()
    # As gsplat does, it first tries the arguments of an older torch.
    script = """
from torch.utils.cpp_extension import _get_build_directory, _jit_compile
start = ("private_way", ["a.cpp"], [], [])
rest = (None, [], _get_build_directory("private_way", False), False)
named = dict(with_cuda=None, is_python_module=True, is_standalone=False)
try:
    _jit_compile(*start, *rest, **named)
except TypeError as error:
    assert "_jit_compile() missing" in str(error)
    module = _jit_compile(*start, None, *rest, with_sycl=None, **named)
from private_way import n
print(n, module.__hotjit_info__.cache_hit)"""
    (tmp_path / "script.py").write_text(f"import os; os.chdir({str(tmp_path)!r})" + script)
    assert hotjit_command("run", tmp_path / "script.py")[0] == "4 False"


@pytest.mark.parametrize("file", ["rival.py", "rival/inner.py"])
def test_an_extension_does_not_hide_a_module_of_its_name(tmp_path, monkeypatch, file):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert hotjit.torch.load_inline("rival", "int f() { return 1; }", functions="f").f() == 1
    assert "rival" not in sys.modules


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_variable_makes_kernels_lazy_unless_the_library_is_saved(
    monkeypatch, tmp_path, is_saved
):
    monkeypatch.setenv("HOTJIT_LAZY_KERNELS", "1")
    source = f"__global__ void k() {{ __trap(); }} void f() {{ k<<<1, 1>>>(); }} // {is_saved}"
    folder = str(tmp_path) if is_saved else None
    module = hotjit.torch.load_inline(
        "lazy", "void f();", source, functions="f", build_directory=folder
    )
    assert module.__hotjit_info__.is_lazy != is_saved
    built = hotjit.tvm_ffi.build_inline("lazy", cuda_sources=source, functions="f")
    assert "Hotjit" not in toolkit.run("nm", "-Du", Path(built))
