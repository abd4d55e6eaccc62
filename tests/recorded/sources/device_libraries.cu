// The toolkit's headers for device code, beside one for host code that brings `half` with it.
#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_pipeline.h>
#include <curand_kernel.h>
#include <mma.h>

#include <cub/cub.cuh>

#include "nested/outer.cuh"

__global__ void total(int64_t* x) {
  using Reduce = cub::BlockReduce<int64_t, 64>;
  __shared__ Reduce::TempStorage storage;
  const unsigned rank = cooperative_groups::this_thread_block().thread_rank();
  x[rank] = Reduce(storage).Sum(x[rank]);
}

__global__ void multiply(const half* a, float* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, col_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, a, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, 16, mem_row_major);
}

__global__ void prefetch(const __grid_constant__ CUtensorMap map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

__global__ void draw(float* x, curandStatePhilox4_32_10_t* state) { *x = curand_uniform(state); }

void run(float* x, int n) {
  total<<<1, 64>>>(reinterpret_cast<int64_t*>(x));
  multiply<<<1, 32>>>(reinterpret_cast<half*>(x), x);
  prefetch<<<1, 1>>>({});
  draw<<<1, 1>>>(x, nullptr);
  library::LaunchShift(x, n);
}
