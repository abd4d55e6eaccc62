#pragma once

#if __has_include("outer.cuh")
constexpr int kShift = 1;
#else
constexpr int kShift = 2;
#endif

template <class T>
__global__ void shift(T* x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[threadIdx.x + kShift];
}
