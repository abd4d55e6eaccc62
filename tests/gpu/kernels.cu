#include <cuda_fp16.h>

__constant__ float offset;

template <class T>
__global__ void add(const T* x, T* y, int64_t n, float amount) {
  int64_t i = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (i < n) y[i] = T(float(x[i]) + amount);
}

__global__ void add_offset(float* x) { x[threadIdx.x] += offset; }

__global__ void reverse(float* x, int n) {
  extern __shared__ float tile[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) tile[i] = x[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = tile[n - 1 - i];
}

// Slow, so that whatever is not ordered after it overtakes it.
__global__ void slow_fill(float* x, float value) {
  for (long long start = clock64(); clock64() - start < 200'000'000;) {
  }
  x[threadIdx.x] = value;
}

hotjit::Tensor plus_one(hotjit::Tensor x) {
  auto y = hotjit::Tensor::EmptyLike(x);
  const unsigned blocks = (x.numel() + 255) / 256;
  if (x.dtype() == hotjit::DTypeOf<half>()) {
    add<<<blocks, 256>>>(x.data<const half>(), y.data<half>(), x.numel(), 1);
  } else {
    add<<<blocks, 256>>>(x.data<const float>(), y.data<float>(), x.numel(), 1);
  }
  return y;
}

float shift_and_read(float* x, float amount) {
  cudaMemcpyToSymbol(offset, &amount, sizeof amount);
  add_offset<<<1, 1>>>(x);
  float first;
  HOTJIT_CHECK_EQ(cudaMemcpy(&first, x, sizeof first, cudaMemcpyDeviceToHost), cudaSuccess);
  return first;
}

void clear_and_add(const float* x, float* y, int n) {
  cudaMemset(y, 0, 2 * n * sizeof(float));
  add<<<1, n>>>(x, y, n, 1);
}

uintptr_t stream_of(hotjit::Tensor x) {
  return reinterpret_cast<uintptr_t>(TVMFFIEnvGetCurrentStream(kDLCUDA, x.device().device_id));
}
