"""Build a matrix product for many tile sizes at once, and keep the fastest that fits."""

import itertools

import hotjit

SOURCE = r"""
// c = a * b for square matrices. A block of 16 x 16 threads computes one tile of c.
__global__ void product(const float* a, const float* b, float* c, int n) {
  __shared__ float a_tile[TILE][DEPTH], b_tile[DEPTH][TILE];
  constexpr int kEach = TILE / 16;
  const int top = blockIdx.y * TILE, left = blockIdx.x * TILE;
  float sums[kEach][kEach] = {};

  for (int start = 0; start < n; start += DEPTH) {
    for (int i = threadIdx.y * 16 + threadIdx.x; i < TILE * DEPTH; i += 256) {
      a_tile[i / DEPTH][i % DEPTH] = a[(top + i / DEPTH) * n + start + i % DEPTH];
      b_tile[i / TILE][i % TILE] = b[(start + i / TILE) * n + left + i % TILE];
    }
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < DEPTH; ++k)
      for (int y = 0; y < kEach; ++y)
        for (int x = 0; x < kEach; ++x)
          sums[y][x] += a_tile[y * 16 + threadIdx.y][k] * b_tile[k][x * 16 + threadIdx.x];
    __syncthreads();
  }
  for (int y = 0; y < kEach; ++y)
    for (int x = 0; x < kEach; ++x)
      c[(top + y * 16 + threadIdx.y) * n + left + x * 16 + threadIdx.x] = sums[y][x];
}
"""
SIZE = 2048
SHAPES = list(itertools.product((16, 32, 64, 128), (8, 32, 64)))


def has_gpu() -> bool:
    try:
        import torch
    except ImportError:
        return False
    return torch.cuda.is_available()


def milliseconds(kernel: hotjit.Kernel, tile: int) -> float:
    import torch

    a, b, c = torch.randn(3, SIZE, SIZE, device="cuda")
    launch = kernel[(SIZE // tile, SIZE // tile), (16, 16)]
    launch(a, b, c, SIZE)
    torch.testing.assert_close(c, a @ b, atol=1e-2, rtol=1e-3)
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    for _ in range(10):
        launch(a, b, c, SIZE)
    end.record()
    end.synchronize()
    return start.elapsed_time(end) / 10


def main() -> None:
    can_run = has_gpu()
    requests = [
        {
            "cuda_sources": SOURCE,
            "extra_cuda_cflags": [f"-DTILE={tile}", f"-DDEPTH={depth}"],
            "arch": None if can_run else "sm_90",
        }
        for tile, depth in SHAPES
    ]
    # With executor=client.get_executor(), a Dask cluster would build them.
    results = hotjit.build_many(requests)

    times = {}
    for (tile, depth), request, result in zip(SHAPES, requests, results, strict=True):
        line = f"tile {tile:3}, depth {depth:2}: "
        if isinstance(result, hotjit.CompileError):
            print(line + " ".join(result.diagnostics[0].message.split()))
            continue
        kernel = result.kernels[0]
        line += f"{kernel.registers:3} registers, {kernel.shared_bytes:5} shared bytes"
        if can_run:
            times[tile, depth] = milliseconds(hotjit.load_inline(**request).product, tile)
            line += f", {times[tile, depth]:.2f} ms"
        print(line)

    built = sum(isinstance(result, hotjit.BuildInfo) for result in results)
    print(f"built {built} of {len(results)} variants")
    if times:
        print("the fastest is tile {}, depth {}".format(*min(times, key=times.__getitem__)))
    else:
        print("there is no GPU here to time them")


if __name__ == "__main__":
    main()
