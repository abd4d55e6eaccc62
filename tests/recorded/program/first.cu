#include "shared.cuh"

__global__ void apply(float* x, int n) {
  x[threadIdx.x] = Range<float>(0, n).Clamp(twice(weigh(x[threadIdx.x], n)));
  atomicAdd(&count, 1);
}

void run(float* x, int n) {
  cudaMemcpyToSymbol(weights, x, sizeof weights);
  apply<<<2, 64>>>(x, n);
  scale<<<1, 32, 16>>>(x, 3.f);
  fill<<<1, 8>>>(x, 1.f);
  run_second(x, n);
  cudaMemcpyFromSymbol(&n, count, sizeof n);
}
