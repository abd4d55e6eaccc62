"""These tests run kernels. They need a GPU, torch, CuPy and JAX, and nothing that built hotjit."""

import ctypes
import os

import pytest

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def count_gpus():
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int()
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value


@pytest.fixture(autouse=True, scope="session")
def gpu_count():
    count = count_gpus()
    if count == 0:
        pytest.skip("there is no NVIDIA GPU")
    return count
