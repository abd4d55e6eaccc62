import pytest


@pytest.fixture(autouse=True)
def _targets(monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "9.0")
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
