import inspect
import os
import shutil
from pathlib import Path

import hotjit.tvm_ffi
import numpy as np
import pytest
import torch
import tvm_ffi.cpp
from hotjit.tvm_ffi import build, build_inline, load, load_inline
from support import toolkit
from support.processes import run_python

ADD = "#include <tvm/ffi/function.h>\nint add(int a, int b) { return a + b; }\n"
EXPORT = "TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, add);"


@pytest.mark.parametrize("name", ["build", "build_inline", "load", "load_inline"])
def test_the_parameters_are_tvm_ffis(name):
    ours, theirs = (
        [
            (p.name, p.default, p.kind)
            for p in inspect.signature(getattr(home, name)).parameters.values()
        ]
        for home in (hotjit.tvm_ffi, tvm_ffi.cpp)
    )
    assert ours == theirs


def test_containers_callbacks_errors_and_the_allocator_work():
    source = """
        #include <tvm/ffi/container/array.h>
        #include <concepts>
        using namespace tvm::ffi;
        static_assert(std::integral<int>);
        Array<int> each(Array<int> items, Function f) {
          return items.Map([&](int x) { return f(x).cast<int>(); });
        }
        Tensor like(TensorView x) {
          if (x.ndim() != 1) TVM_FFI_THROW(ValueError) << "not a vector";
          return Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, x.shape(), x.dtype(), x.device());
        }"""
    module = load_inline("rich", cpp_sources=source, functions=["each", "like"])
    assert isinstance(module, tvm_ffi.Module)
    assert list(module.each([1, 2], lambda x: x * 10)) == [10, 20]
    result = module.like(torch.zeros(3))
    assert (type(result), result.shape) == (torch.Tensor, (3,))
    with pytest.raises(ValueError, match="not a vector"):
        module.like(np.zeros((1, 1)))


def test_a_macro_that_the_headers_test_gets_its_own_prelude():
    doc = 'Adds "a" and b.\nÜberall'
    for flags, expected in (([], None), (["-DTVM_FFI_DLL_EXPORT_INCLUDE_METADATA=1"], doc)):
        module = load_inline("docs", cpp_sources=ADD, functions={"add": doc}, extra_cflags=flags)
        assert module.get_function_doc("add") == expected


def test_files_use_their_own_export_macros(tmp_path):
    (tmp_path / "add.cc").write_text(ADD + EXPORT)
    assert load("files", sources=str(tmp_path / "add.cc")).add(1, 2) == 3
    path = build("files", cpp_files=[str(tmp_path / "add.cc")], build_directory=str(tmp_path))
    assert path == str(tmp_path / "files.so")


def test_an_object_file_can_be_linked_later(tmp_path):
    path = build_inline(
        "part", cpp_sources=ADD, functions="add", output="part.o", build_directory=str(tmp_path)
    )
    assert path == str(tmp_path / "part.o")
    assert load("whole", sources=path).add(1, 2) == 3
    assert (
        tvm_ffi.cpp.load("whole", sources=path, build_directory=str(tmp_path / "by_gcc")).add(1, 2)
        == 3
    )


def test_a_cubin_is_embedded_byte_for_byte():
    data = bytes(range(256)) + b')"'
    source = """extern "C" const char __tvm_ffi__cubin_blob[], __tvm_ffi__cubin_blob_end[];
        tvm::ffi::Bytes blob() {
          const char* start = __tvm_ffi__cubin_blob;
          return tvm::ffi::Bytes(start, __tvm_ffi__cubin_blob_end - start);
        }"""
    assert (
        load_inline("blob", cpp_sources=source, functions="blob", embed_cubin={"blob": data}).blob()
        == data
    )


def test_a_built_gpu_library_loads_without_hotjit_and_has_the_variables_targets(monkeypatch):
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "8.0 9.0a")
    source = ADD + "__global__ void k() {}\nvoid run() { k<<<1, 1>>>(); }"
    path = build_inline("gpu", cuda_sources=source, functions=["add", "run"])
    assert b"-arch sm_90a" in Path(path).read_bytes()
    code = """
        import sys
        sys.modules["torch"] = None
        import tvm_ffi
        print(tvm_ffi.load_module(sys.argv[1]).add(1, 2))"""
    libraries = os.pathsep.join(map(str, toolkit.home().glob("lib*")))
    assert run_python(code, path, LD_LIBRARY_PATH=libraries) == "3"


def test_a_moved_installation_of_the_package_hits(tmp_path, monkeypatch, unseen):
    path = build_inline("moved", cpp_sources=ADD + unseen, functions="add")
    folders, libraries = hotjit.tvm_ffi._installation()
    copies = [str(shutil.copytree(old, tmp_path / str(i))) for i, old in enumerate(folders)]
    monkeypatch.setattr(hotjit.tvm_ffi, "_installation", lambda: (copies, libraries))
    assert build_inline("moved", cpp_sources=ADD + unseen, functions="add") == path
