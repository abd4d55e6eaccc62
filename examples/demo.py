"""Compile and call C++ and CUDA, and show what a cold build and a cache hit take."""

import os
import tempfile

import hotjit

CPP = "long add(long a, long b) { return a + b; }"

CUDA = r"""
__global__ void count(int* total) { atomicAdd(total, 1); }

int count_threads(int blocks) {
  int *on_gpu, total = 0;
  HOTJIT_CHECK_EQ(cudaMalloc(&on_gpu, sizeof total), cudaSuccess);
  cudaMemset(on_gpu, 0, sizeof total);
  count<<<blocks, 256>>>(on_gpu);
  HOTJIT_CHECK_EQ(cudaMemcpy(&total, on_gpu, sizeof total, cudaMemcpyDeviceToHost), cudaSuccess);
  cudaFree(on_gpu);
  return total;
}
"""


def timed(argument: str, source: str, arch: str | None = None) -> hotjit.Module:
    edited = source + "\n// edited"
    for label, text in (
        ("very first build, which precompiles headers", source),
        ("cold build, after an edit", edited),
        ("cache hit", edited),
    ):
        module = hotjit.load_inline(**{argument: text}, arch=arch)
        print(f"  {module.info.seconds * 1e3:7.1f} ms  {label}")
    return module


def main() -> None:
    print("C++")
    print("  add(1, 2) =", timed("cpp_sources", CPP).add(1, 2))

    print("CUDA")
    try:
        module = timed("cuda_sources", CUDA, arch="native")
    except hotjit.CompileError as error:
        # Usually there is no GPU. If the source or the toolkit is at fault, this fails too.
        cubin = timed("cuda_sources", CUDA, arch="sm_90").info.device_code("sm_90")
        print(f"  {len(cubin)} bytes of code for sm_90, which cannot run here: {error}")
    else:
        print("  count_threads(4) =", module.count_threads(4))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["HOTJIT_CACHE_DIR"] = empty_cache
        main()
