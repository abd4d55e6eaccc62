#include <cuda_fp16.h>

// One query for each thread, against all keys, with a running softmax. Libraries instantiate such a
// kernel for every head size, mask and bias, and launch one or two.
template <int kHead, int kVariant>
__global__ void attend(const half* q, const half* k, const half* v, half* out, int length) {
  constexpr int kTile = 4;
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  float query[kHead], sum[kHead], top = -INFINITY, total = 0;
#pragma unroll
  for (int d = 0; d < kHead; ++d) {
    query[d] = __half2float(q[row * kHead + d]) * STEP;
    sum[d] = 0;
  }
  for (int start = 0; start < length; start += kTile) {
#pragma unroll
    for (int key = start; key < start + kTile; ++key) {
      float score = (kVariant + 1) * 0.01f * (key - row);
#pragma unroll
      for (int d = 0; d < kHead; ++d) score += query[d] * __half2float(k[key * kHead + d]);
      score = kVariant % 2 == 0 ? 30 * tanhf(score / 30) : score;
      const float scale = expf(top - fmaxf(top, score));
      top = fmaxf(top, score);
      const float weight = expf(score - top);
      total = total * scale + weight;
#pragma unroll
      for (int d = 0; d < kHead; ++d)
        sum[d] = sum[d] * scale + weight * __half2float(v[key * kHead + d]);
    }
  }
#pragma unroll
  for (int d = 0; d < kHead; ++d) out[row * kHead + d] = __float2half(sum[d] / total);
}

template <int kVariant>
const void* choose(int variant) {
  if constexpr (kVariant > 0) {
    if (variant != kVariant) return choose<kVariant - 1>(variant);
  }
  return reinterpret_cast<const void*>(attend<32, kVariant>);
}

// It returns its status, so that it can be called on a machine with no GPU.
int launch(int variant) {
  void* none = nullptr;
  int length = 0;
  void* arguments[] = {&none, &none, &none, &none, &length};
  return cudaLaunchKernel(choose<KERNELS - 1>(variant), 1, 32, arguments);
}
