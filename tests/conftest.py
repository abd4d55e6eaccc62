import os
import uuid
from pathlib import Path

import pytest

RECORDED = Path(__file__).parent / "recorded"


def pytest_ignore_collect(collection_path, config):
    """tests/recorded replaces libcudart for its whole process, so it runs only by itself."""
    if collection_path != RECORDED:
        return None
    return not all(Path(arg).resolve().is_relative_to(RECORDED.resolve()) for arg in config.args)


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("HOTJIT_")]:
            if name not in ("HOTJIT_CUDA_HOME", "HOTJIT_ROCM_HOME"):
                patch.delenv(name)
        patch.setenv("HOTJIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def unseen():
    """A comment that makes a source miss."""
    return f"\n// {uuid.uuid4()}\n"
