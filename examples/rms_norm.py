"""A fused CUDA kernel on torch tensors, checked against torch."""

import hotjit
import torch

SOURCE = r"""
constexpr int kThreads = 256;

__global__ void rms_norm_rows(const float* x, const float* weight, float* y, int64_t width) {
  __shared__ float warp_sums[kThreads / 32];
  x += blockIdx.x * width;
  y += blockIdx.x * width;

  float sum = 0;
  for (int64_t i = threadIdx.x; i < width; i += kThreads) sum += x[i] * x[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();

  sum = 0;
  for (float part : warp_sums) sum += part;
  float scale = rsqrtf(sum / width + 1e-6f);
  for (int64_t i = threadIdx.x; i < width; i += kThreads) y[i] = x[i] * scale * weight[i];
}

hotjit::Tensor rms_norm(hotjit::Tensor x, hotjit::Tensor weight) {
  HOTJIT_CHECK(x.ndim() == 2 && x.is_contiguous() && weight.is_contiguous());
  HOTJIT_CHECK_EQ(weight.numel(), x.size(1));
  auto y = hotjit::Tensor::EmptyLike(x);
  rms_norm_rows<<<x.size(0), kThreads>>>(
      x.data<const float>(), weight.data<const float>(), y.data<float>(), x.size(1));
  return y;
}
"""


def main() -> None:
    if not torch.cuda.is_available():
        info = hotjit.build_inline(cuda_sources=SOURCE, arch="sm_90")
        print(f"built {info.kernels[0].name} for sm_90; there is no GPU here to run it")
        return

    module = hotjit.load_inline(cuda_sources=SOURCE)
    x, weight = torch.randn(64, 4096, device="cuda"), torch.rand(4096, device="cuda")
    expected = x * torch.rsqrt(x.square().mean(1, keepdim=True) + 1e-6) * weight
    torch.testing.assert_close(module.rms_norm(x, weight), expected)
    print("rms_norm agrees with torch")


if __name__ == "__main__":
    main()
