import os
import signal
import uuid
from pathlib import Path

import pytest
from support import toolkit

# A shell's background job ignores Ctrl-C, and so would the processes that the tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Inductor keeps its precompiled header in one folder for the whole machine, where it outlives a
# reinstalled torch and then fails every build. It reads this as it is imported.
os.environ["TORCHINDUCTOR_CPP_CACHE_PRECOMPILE_HEADERS"] = "0"

# One replaces the GPU runtimes for its whole process, one the stream table, and one needs a wheel.
RUN_ALONE = [Path(__file__).parent / name for name in ("recorded", "drop_ins", "install")]


def pytest_addoption(parser):
    parser.addoption("--all-probes", action="store_true", help="compare every probe with nvcc")


def pytest_ignore_collect(collection_path, config):
    if collection_path not in RUN_ALONE:
        return None
    folder = collection_path.resolve()
    return not all(Path(arg).resolve().is_relative_to(folder) for arg in config.args)


@pytest.fixture(autouse=True, scope="session")
def shared_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("HOTJIT_")]:
            if name not in ("HOTJIT_CUDA_HOME", "HOTJIT_ROCM_HOME"):
                patch.delenv(name)
        cache = tmp_path_factory.mktemp("cache")
        patch.setenv("HOTJIT_CACHE_DIR", str(cache))
        patch.setenv("TORCH_EXTENSIONS_DIR", str(tmp_path_factory.mktemp("torch_extensions")))
        yield cache


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def unseen():
    """A comment that makes a source miss."""
    return f"\n// {uuid.uuid4()}\n"


@pytest.fixture
def driver(tmp_path):
    """The variables of a process that finds support/driver.c as NVIDIA's driver."""
    source = Path(__file__).parent / "support/driver.c"
    toolkit.run("gcc", "-shared", "-fPIC", source, "-o", tmp_path / "libcuda.so.1")
    return {"LD_LIBRARY_PATH": tmp_path}
