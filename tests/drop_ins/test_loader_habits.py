"""What projects rely on in the packages' own loaders. Few of these need torch's headers."""

import ctypes
import os
from pathlib import Path

import hotjit.tvm_ffi
import pytest
from hotjit import CompileError, _torch_folder, _torch_parameters
from hotjit.torch import load, load_inline
from support import toolkit
from support.processes import run_python
from torch.utils import cpp_extension

KERNEL = "__global__ void k(float* x) { *x = 1; }\n"
THREE = 'extern "C" int f() { return 3; }\n'
BARE = {"is_python_module": False, "no_implicit_headers": True}


def module_source(name):
    return f"""#include <Python.h>
        PyMODINIT_FUNC PyInit_{name}() {{
          static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, "{name}", "It loaded."}};
          return PyModule_Create(&definition);
        }}"""


def test_a_packages_own_libraries_can_be_linked_by_name():
    path = load_inline("named", THREE, extra_ldflags=["-lc10", "-ltorch_cpu", "-lshm"], **BARE)
    assert ctypes.CDLL(path).f() == 3
    module = hotjit.tvm_ffi.load_inline(
        "named", cpp_sources="int g() { return 4; }", functions="g", extra_ldflags=["-ltvm_ffi"]
    )
    assert module.g() == 4


def test_a_cuh_file_is_a_gpu_source_and_a_variable_chooses_its_compiler(tmp_path, monkeypatch):
    (tmp_path / "a.cuh").write_text(f"#pragma once\n{KERNEL}{module_source('cuh')}")
    compilers = []
    for choice in ("", "clang"):
        monkeypatch.setenv("HOTJIT_DEVICE_COMPILER", choice)
        compilers.append(load("cuh", str(tmp_path / "a.cuh")).__hotjit_info__.device_compiler)
    assert compilers == ["nvrtc", "clang"]


@pytest.mark.parametrize("variable", ["CUDNN_HOME", "CUDNN_PATH"])
def test_cudnns_home_is_searched_for_headers_and_libraries(tmp_path, monkeypatch, variable):
    name = variable.lower()
    for folder in ("include", "lib64"):
        (tmp_path / folder).mkdir()
    (tmp_path / "include/dnn.h").write_text('extern "C" int dnn();')
    (tmp_path / "dnn.c").write_text("int dnn(void) { return 9; }")
    library = tmp_path / f"lib64/lib{name}.so"
    toolkit.run("gcc", "-shared", "-fPIC", tmp_path / "dnn.c", "-o", library)
    monkeypatch.delenv("CUDNN_HOME", raising=False)
    monkeypatch.setenv(variable, str(tmp_path))
    source = '#include <dnn.h>\nextern "C" int f() { return dnn(); }'
    path = load_inline(name, source, "#include <dnn.h>", extra_ldflags=[f"-l{name}"], **BARE)
    assert ctypes.CDLL(path).f() == 9


def test_positions_mean_what_they_do_in_the_installed_torch(tmp_path, monkeypatch):
    source = 'extern "C" int f() { return V; }'
    assert ctypes.CDLL(load_inline("now", source, None, None, None, ["-DV=1"], **BARE)).f() == 1
    (tmp_path / "older.py").write_text(
        "def load(name,\n  sources: list[str],\n  extra_cflags=None, extra_cuda_cflags=None,\n"
        "  extra_ldflags=None):\n  pass\n"
        "def load_inline(name, cpp_sources, cuda_sources=None, functions=None,\n"
        "  extra_cflags=None):\n  pass\n"
    )
    monkeypatch.setattr(_torch_parameters, "_LOADERS", tmp_path / "older.py")
    assert ctypes.CDLL(load_inline("then", source, None, None, ["-DV=2"], **BARE)).f() == 2
    (tmp_path / "a.cpp").write_text(THREE)
    with pytest.raises(CompileError, match="-labsent"):
        load("then", str(tmp_path / "a.cpp"), None, None, ["-labsent"])
    with pytest.raises(TypeError, match="takes 5 positional arguments, got 6"):
        load("then", [], None, None, None, None)


def test_the_default_folder_is_torchs(tmp_path, monkeypatch):
    assert _torch_folder.default_folder("m") == cpp_extension._get_build_directory("m", False)
    monkeypatch.delenv("TORCH_EXTENSIONS_DIR")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert Path(_torch_folder.default_folder("m")).samefile(
        cpp_extension._get_build_directory("m", False)
    )


def test_another_process_imports_the_latest_library_from_the_default_folder():
    folder = Path(cpp_extension._get_build_directory("placed", False))
    (folder / "placed.so").write_text("what torch's own loader built")
    (folder / ".ninja_log").write_text(
        "# ninja log v5\n0\t1\t2\tmain.o\t3\n1\t2\t3\tplaced.so\t4\n"
    )
    for doc in ("It loaded.", "It changed."):
        source = module_source("placed").replace("It loaded.", doc)
        assert load_inline("placed", source, no_implicit_headers=True).__doc__ == doc
    code = "import sys; sys.path[0] = sys.argv[1]; import placed; print(placed.__doc__)"
    assert run_python(code, folder) == "It changed."
    assert (folder / ".ninja_log").read_text() == "# ninja log v5\n0\t1\t2\tmain.o\t3\n"


def test_a_default_folder_that_cannot_be_made_is_no_error(monkeypatch):
    monkeypatch.setenv("TORCH_EXTENSIONS_DIR", os.devnull)
    assert ctypes.CDLL(load_inline("nowhere", THREE, **BARE)).f() == 3


@pytest.mark.parametrize(
    ("argument", "flag"),
    [
        ("extra_cflags", "-std=c++17"),
        ("extra_cflags", "-std=gnu++14"),
        ("extra_cuda_cflags", "--std=c++17"),
    ],
)
def test_a_standard_that_torchs_headers_reject_is_refused_before_any_compiler_runs(
    argument, flag, tmp_path, empty_cache
):
    (tmp_path / "own.h").write_text("#ifndef OWN\n#define OWN\n#include <ATen/ATen.h>\n#endif")
    files = [tmp_path / "a.cpp", tmp_path / "b.cu"]
    for file in files:
        file.write_text('#define N 4\n#if N\n#endif\n#include "own.h"')
    for build in (
        lambda: load_inline("old", "", KERNEL, **{argument: [flag]}),
        lambda: load("old", [str(file) for file in files], **{argument: [flag]}),
    ):
        with pytest.raises(CompileError, match=f"need C..20. Remove it from {argument}") as raised:
            build()
        assert flag in str(raised.value)
    assert not list(empty_cache.rglob("*.pch"))


def test_a_source_without_torchs_headers_keeps_its_older_standard(tmp_path):
    (tmp_path / "a.cpp").write_text(
        "// #include <torch/all.h>\n#ifdef WITH_TORCH\n#include <torch/all.h>\n#endif\n"
        'extern "C" int f() { return __cplusplus; }'
    )
    path = load("plain", str(tmp_path / "a.cpp"), ["-std=c++17"], is_python_module=False)
    assert ctypes.CDLL(path).f() == 201703


def test_a_missing_openmp_symbol_names_the_flag_when_the_module_loads():
    code = """
        import sys
        sys.modules["torch"] = None  # it would bring an OpenMP runtime
        from hotjit.tvm_ffi import load_inline
        source = "#include <omp.h>\\nint f() { return omp_get_max_threads(); }"
        try:
            load_inline("threads", cpp_sources=source, functions="f")
        except RuntimeError as error:
            print(error)"""
    assert run_python(code).endswith("add -fopenmp to extra_cflags")
