// Names that the two compilers mangle differently, overloads, and variables reached by symbol.
namespace outer::inner {
namespace {
struct Range {
  float* data;
  long size;
};
__constant__ int table[5];
__global__ void fill(Range range) { range.data[range.size - 1] = table[threadIdx.x]; }
}  // namespace
}  // namespace outer::inner

static __device__ double total = 1;
static __global__ void put(float* x) { *x = total; }
static __global__ void put(float* x, short value) { *x = value; }
template <class T>
__global__ void put(T* x, T* y) {
  *x = *y;
}
// Both halves must take nvcc's branch.
#if defined(__NVCC__) && !defined(__clang__)
constexpr int kBlocks = 4;
#else
constexpr int kBlocks = 5;
#endif
extern "C" __global__ void plain(float* x) {
  cudaGridDependencySynchronize();
  *x = kBlocks;
  cudaTriggerProgrammaticLaunchCompletion();
}

void run(float* x, int n) {
  const int values[5] = {};
  cudaMemcpyToSymbol(outer::inner::table, values, sizeof values);
  outer::inner::fill<<<1, 5>>>({x, n});
  put<<<1, 1>>>(x);
  put<<<2, 1>>>(x, short{2});
  put<<<3, 1>>>(x, x);
  plain<<<kBlocks, 1>>>(x);
  double copy;
  cudaMemcpyFromSymbol(&copy, total, sizeof copy);
}
