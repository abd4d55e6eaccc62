"""How much memory this process has allocated and not yet freed."""

import ctypes
import gc
import sys
from typing import NamedTuple


class _MallocStatistics(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = (
        ("_before", ctypes.c_size_t * 4),
        ("mapped_bytes", ctypes.c_size_t),
        ("_between", ctypes.c_size_t * 2),
        ("heap_bytes", ctypes.c_size_t),
        ("_after", ctypes.c_size_t * 2),
    )


class Allocated(NamedTuple):
    malloc_bytes: int
    python_blocks: int


def allocated():
    """Asks the allocators. The resident size would not do: it grows by megabytes, even in an idle
    process, whenever the kernel merges pages into huge ones."""
    gc.collect()
    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = _MallocStatistics
    statistics = mallinfo2()
    return Allocated(statistics.heap_bytes + statistics.mapped_bytes, sys.getallocatedblocks())
