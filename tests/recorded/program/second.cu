#include "shared.cuh"

__constant__ float weights[4];
__device__ int count;

__global__ void scale(float* x, float factor) { x[threadIdx.x] *= factor + count; }

void run_second(float* x, int n) {
  cudaMemcpyToSymbol(weights, x, sizeof weights);
  fill<<<1, n>>>(x, 2.f);
}
