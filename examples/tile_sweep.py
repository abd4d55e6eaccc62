"""Tune a matrix product over its tile sizes. The largest does not fit, and is dropped."""

import hotjit
import torch

SOURCE = r"""
// c = a * b for square matrices. A block of 16 x 16 threads computes one tile of c.
template <int TILE, int DEPTH>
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


def main() -> None:
    has_gpu = torch.cuda.is_available()
    module = hotjit.load_inline(cuda_sources=SOURCE, arch=None if has_gpu else "sm_90")
    product = hotjit.autotune(
        module.product,
        {"TILE": [16, 32, 64, 128], "DEPTH": [8, 32, 64]},
        key="n",
        launch=lambda a: ((a["n"] // a["TILE"],) * 2, (16, 16)),
    )
    if not has_gpu:
        print(f"built {module['product<64, 8>'].info.kernels[0]}; there is no GPU here to tune on")
        return

    a, b, c = torch.randn(3, SIZE, SIZE, device="cuda")
    product(a, b, c, SIZE)
    torch.testing.assert_close(c, a @ b, atol=1e-2, rtol=1e-3)
    print(product.trials)
    print("the fastest is", product.best)


if __name__ == "__main__":
    main()
