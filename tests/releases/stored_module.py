"""The module that the module files of this folder hold.

To add a release's file, install it and run `python stored_module.py NAME.hotjit.xz`.
"""

import lzma
import sys
import tempfile
from pathlib import Path

import hotjit

FILES = {
    "a.cu": """#include "by.h"
__global__ void k(int* x) { *x = BY; }
static long total;
int f() { return BY + N; }
template <class T, int TIMES = 2> T times(T x) { return x * TIMES; }
template <class T> T add(T x) { return total += x; }
""",
    "include/by.h": "#define BY 3\n",
}


def load(folder, **options):
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    flags = {"extra_cuda_cflags": "-O3 -DN=4 --use_fast_math", "extra_ldflags": "-lm"}
    return hotjit.load(folder / "a.cu", extra_include_paths=folder / "include", **flags | options)


def write_file(path):
    with tempfile.TemporaryDirectory() as folder:
        module = load(Path(folder), arch="sm_80,sm_90", name="stored")
        assert (module["times<int64_t>"](2), module.add(1)) == (4, 1)
        hotjit._module.core_of(module).keep_choice("a question", "1")
        hotjit.save_module(module, f"{folder}/file")
        path.write_bytes(lzma.compress(Path(folder, "file").read_bytes()))


if __name__ == "__main__":
    write_file(Path(sys.argv[1]))
