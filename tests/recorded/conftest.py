"""These tests run against a stand-in for libcudart. They show what is launched, not that it ran."""

import pytest
from support import toolkit
from support.recorder import Recorder


@pytest.fixture(scope="session")
def _recorder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # Machine code equals nvcc's only within one release.
        patch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))
        yield Recorder(tmp_path_factory.mktemp("cudart"))


@pytest.fixture(autouse=True)
def cuda(_recorder):
    _recorder.reset()
    yield _recorder
    assert not _recorder.faults, _recorder.faults[0]
