"""Time the host's share of a launch, beside CuPy, torch, TVM FFI and Triton. It needs a GPU."""

import timeit
from collections.abc import Callable
from statistics import median

import cupy
import hotjit
import torch
import triton
import triton.language as tl
import tvm_ffi.cpp

KERNEL = r"""
extern "C" __global__ void add_one(const float* x, float* y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] + 1;
}
"""
LAUNCHER = "void launch(const float* x, float* y, int n) { add_one<<<1, 256>>>(x, y, n); }"
TVM_FFI_LAUNCHER = """
void launch(tvm::ffi::TensorView x, tvm::ffi::TensorView y, int n) {
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(kDLCUDA, x.device().device_id));
  add_one<<<1, 256, 0, stream>>>((const float*)x.data_ptr(), (float*)y.data_ptr(), n);
}"""


@triton.jit
def triton_add_one(x, y, n):  # noqa: ANN001, ANN201
    i = tl.arange(0, 256)
    tl.store(y + i, tl.load(x + i, i < n) + 1, i < n)


def microseconds(launch: Callable[[], object]) -> float:
    launch()
    count = 500  # few enough that the launch queue never fills
    return (
        median(timeit.repeat(launch, torch.cuda.synchronize, repeat=21, number=count)) / count * 1e6
    )


def main() -> None:
    module = hotjit.load_inline(cuda_sources=[KERNEL, LAUNCHER])
    peer = tvm_ffi.cpp.load_inline(
        "launch", cuda_sources=KERNEL + TVM_FFI_LAUNCHER, functions="launch"
    )
    raw_kernel = cupy.RawKernel(KERNEL, "add_one")
    x, y = torch.ones(256, device="cuda"), torch.empty(256, device="cuda")
    cupy_arguments = (cupy.asarray(x), cupy.asarray(y), cupy.int32(256))
    times = {
        "CuPy RawKernel": microseconds(lambda: raw_kernel((1,), (256,), cupy_arguments)),
        "torch.add": microseconds(lambda: torch.add(x, 1, out=y)),
        "Triton": microseconds(lambda: triton_add_one[(1,)](x, y, 256)),
        "tvm-ffi, host function": microseconds(lambda: peer.launch(x, y, 256)),
        "hotjit, host function": microseconds(lambda: module.launch(x, y, 256)),
        "hotjit, direct launch": microseconds(lambda: module.add_one[1, 256](x, y, 256)),
    }
    print(f"{torch.cuda.get_device_name()}\n\n| Launch | Time | Ratio to CuPy |\n|---|--:|--:|")
    for name, time in times.items():
        print(f"| {name} | {time:.2f} µs | {times['CuPy RawKernel'] / time:.1f}x |")


if __name__ == "__main__":
    main()
