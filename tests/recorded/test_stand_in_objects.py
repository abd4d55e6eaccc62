"""What the objects of `hotjit nvcc` launch, beside those of nvcc."""

import ctypes

import hotjit
import pytest
from support import toolkit
from support.cache import hotjit_command

KERNELS = """
__global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }
template <class T> __global__ void fill(T* x) { *x = 1; }
extern "C" void launch_here() { fill<<<2, 3>>>((int*)8); cudaMemset((void*)8, 0, 4); }"""
CUDA_USER = """
__global__ void scale(float* x, float by);
extern "C" void launch_from_cuda() { scale<<<1, 2>>>(nullptr, 2); }"""
CPP_USER = """
#include <cuda_runtime.h>
void scale(float* x, float by);
extern "C" void launch_from_cpp() {
  float* x = nullptr;
  float by = 3;
  void* arguments[] = {&x, &by};
  cudaLaunchKernel((void*)scale, 4, 5, arguments, 0, 0);
}"""
FILES = {"kernels.cu": KERNELS, "cuda_user.cu": CUDA_USER, "cpp_user.cpp": CPP_USER}


def record(cuda, folder, ours, flags):
    folder.mkdir()
    for name, text in FILES.items():
        (folder / name).write_text(text)
        words = ["-c", "-arch=sm_90", "-Xcompiler", "-fPIC", *flags, folder / name]
        words += ["-o", folder / f"{name}.o"]
        if name in ours:
            hotjit_command("nvcc", *words, HOTJIT_REAL_NVCC="")
        else:
            toolkit.run("nvcc", *words)
    objects = folder.glob("*.o")
    toolkit.run("g++", "-shared", "-Wl,-z,defs", *objects, cuda.path, "-o", folder / "all.so")
    library = ctypes.CDLL(folder / "all.so")
    cuda.reset()
    with hotjit.use_stream(0x50, "cuda:0"):
        for name in ("launch_here", "launch_from_cuda", "launch_from_cpp"):
            library[name]()
    return cuda.launches, cuda.work()


@pytest.mark.parametrize("flags", [[], ["-default-stream", "per-thread"]])
def test_they_launch_alike_on_stream_0_in_any_mixture(cuda, tmp_path, flags):
    theirs = record(cuda, tmp_path / "nvcc", [], flags)
    assert [launch.stream for launch in theirs[0]] == [0, 0, 0]
    assert record(cuda, tmp_path / "defines", ["kernels.cu"], flags) == theirs
    assert record(cuda, tmp_path / "uses", ["cuda_user.cu", "cpp_user.cpp"], flags) == theirs
