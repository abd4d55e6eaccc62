"""These tests run against stand-in runtimes. They show what is launched, not that it ran."""

import pytest
from support import toolkit
from support.recorder import CudaRecorder, HipRecorder


@pytest.fixture(scope="session")
def _recorder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # Machine code equals nvcc's only within one release.
        patch.setenv("HOTJIT_CUDA_HOME", str(toolkit.home()))
        yield CudaRecorder(tmp_path_factory.mktemp("cudart"))


@pytest.fixture(autouse=True)
def cuda(_recorder):
    _recorder.reset()
    yield _recorder
    assert not _recorder.faults, _recorder.faults[0]


@pytest.fixture(scope="session")
def _hip_recorder(tmp_path_factory):
    return HipRecorder(tmp_path_factory.mktemp("amdhip"))


@pytest.fixture
def hip(_hip_recorder):
    _hip_recorder.reset()
    yield _hip_recorder
    assert not _hip_recorder.faults, _hip_recorder.faults[0]
