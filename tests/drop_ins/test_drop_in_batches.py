from concurrent.futures import ThreadPoolExecutor

import hotjit.torch
import hotjit.tvm_ffi
import pytest
import torch
from support.cache import returning
from support.machines import NewProcessExecutor, cache_with_preludes


@pytest.mark.parametrize("has_executor", [False, True])
def test_a_batch_of_torch_extensions_is_what_load_inline_finds(has_executor, tmp_path, unseen):
    source = "torch::Tensor f(torch::Tensor x) { return x * 3; }" + unseen
    good = {"name": "good", "cpp_sources": source, "functions": "f", "build_directory": tmp_path}
    with ThreadPoolExecutor(2) as executor:
        info, error = hotjit.torch.build_many(
            [good, {"name": "bad", "cpp_sources": "oops"}],
            executor=executor if has_executor else None,
        )
    assert str(error).startswith("Error building extension 'bad': cpp_sources[0]:1:1")
    assert (tmp_path / "good.so").exists()
    module = hotjit.torch.load_inline(**good)
    assert (info.cache_hit, module.__hotjit_info__.cache_hit) == (False, True)
    assert module.f(torch.ones(1)).item() == 3


def test_a_batch_of_tvm_ffi_modules_is_what_load_inline_finds(tmp_path, unseen):
    requests = [
        {"name": "m", "cpp_sources": returning(value) + unseen, "functions": "f"}
        for value in (0, 1, "oops")
    ]
    hotjit.tvm_ffi.build_many([requests[0] | {"build_directory": tmp_path}])
    assert (tmp_path / "m.so").exists()
    worker = NewProcessExecutor(HOTJIT_CACHE_DIR=cache_with_preludes(tmp_path / "worker"))
    *infos, error = hotjit.tvm_ffi.build_many(requests, executor=worker)
    assert ([info.cache_hit for info in infos], worker.calls) == ([True, False], 2)
    assert "oops" in error.diagnostics[0].message
    for value, info in enumerate(infos):
        assert hotjit.tvm_ffi.build_inline(**requests[value]) == info.path
        assert hotjit.tvm_ffi.load_inline(**requests[value]).f() == value


def test_a_worker_with_another_release_of_the_package_is_reported(monkeypatch, unseen):
    monkeypatch.setattr(hotjit.tvm_ffi.tvm_ffi, "__version__", "0.0.0")
    request = {"name": "m", "cpp_sources": unseen}
    (error,) = hotjit.tvm_ffi.build_many([request], executor=NewProcessExecutor())
    assert "has another toolchain: its tvm_ffi is '" in str(error)
    assert str(error).endswith("the caller's is '0.0.0'")


def test_a_bad_option_or_folder_fails_only_its_own_request():
    good = {"name": "m", "cpp_sources": returning(1), "functions": "f"}
    bad = [{"cuda_sources": "int x;", "backend": "sycl"}, {"build_directory": "/dev/null/x"}]
    sycl, folder, info = hotjit.tvm_ffi.build_many([*(good | each for each in bad), good])
    assert "no SYCL back end" in sycl.diagnostics[0].message
    assert "/dev/null/x" in folder.diagnostics[0].message
    assert info.path == hotjit.tvm_ffi.build_inline(**good)
