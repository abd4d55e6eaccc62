import pytest


@pytest.fixture(autouse=True, scope="session")
def _private_build_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path_factory.mktemp("torch_extensions")))
        yield


@pytest.fixture(autouse=True)
def _targets(monkeypatch):
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "9.0")
    monkeypatch.setenv("TVM_FFI_CUDA_ARCH_LIST", "9.0")
