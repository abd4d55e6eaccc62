"""Captures a memset and two launches in a CUDA graph, though none of them names a stream."""

import hotjit
import torch

SOURCE = r"""
__global__ void clamp_all(int* x, int n, int highest) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = min(max(x[i], 0), highest);
}

static __global__ void count_all(const int* x, int n, int* counts) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) atomicAdd(&counts[x[i]], 1);
}

hotjit::Tensor histogram(hotjit::Tensor x, int64_t bins) {
  HOTJIT_CHECK(x.is_contiguous() && x.numel() > 0);
  auto counts = hotjit::Tensor::Empty({bins}, x.dtype(), x.device());
  HOTJIT_CHECK_EQ(cudaMemsetAsync(counts.data<int>(), 0, bins * sizeof(int)), cudaSuccess);
  count_all<<<(x.numel() + 255) / 256, 256>>>(x.data<const int>(), x.numel(), counts.data<int>());
  return counts;
}
"""
SIZE, BINS = 1 << 16, 32


def main() -> None:
    if not torch.cuda.is_available():
        info = hotjit.build_inline(cuda_sources=SOURCE, arch="sm_90")
        print(f"built {len(info.kernels)} kernels for sm_90; there is no GPU here to run them")
        return

    module = hotjit.load_inline(cuda_sources=SOURCE)
    x = torch.zeros(SIZE, dtype=torch.int32, device="cuda")

    def step() -> torch.Tensor:
        module.clamp_all[SIZE // 256, 256](x, SIZE, BINS - 1)
        return module.histogram(x, BINS)

    step()  # so that the kernels are loaded before the capture
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        counts = step()

    for _ in range(3):
        x.random_(-8, BINS + 8)
        expected = torch.bincount(x.clamp(0, BINS - 1), minlength=BINS)
        graph.replay()
        assert counts.tolist() == expected.tolist()
    print("each replay of the graph agrees with torch")


if __name__ == "__main__":
    main()
