// Template kernels that only host code instantiates, by launch, by address and explicitly.
#include <cuda_bf16.h>

#include <cstdint>

enum class Order : char { kRows, kColumns };
template <class T, int kSize>
struct Tile {
  T values[kSize];
};

template <class T, Order kOrder, unsigned kStep, bool kNegate = false>
__global__ void __launch_bounds__(64) stride(T* x) {
  x[threadIdx.x * kStep + int(kOrder)] = T(kNegate ? -1.f : 1.f);
}

template <class... Values>
__global__ void sum(float* x, Values... values) {
  *x = (values + ...);
}

template <template <class, int> class Holder>
__global__ void unpack(float* x, Holder<float, 3> holder) {
  *x = holder.values[2];
}

template <class T>
void launch_stride(T* x) {
  stride<T, Order::kColumns, 2, true><<<1, 64>>>(x);
}
template void launch_stride<double>(double*);
template __global__ void stride<int, Order::kRows, 1>(int*);

static void (*const kByStep[])(float*) = {stride<float, Order::kRows, 1>,
                                          stride<float, Order::kRows, 4>};

void run(float* x, int n) {
  launch_stride(reinterpret_cast<__nv_bfloat16*>(x));
  launch_stride(reinterpret_cast<int64_t*>(x));
  sum<<<dim3(2, 3), dim3(4, 5, 6), 32>>>(x, n, 2.f, uint8_t{3});
  unpack<Tile><<<1, 1>>>(x, {{1, 2, 3}});
  void* arguments[] = {&x};
  cudaLaunchKernel(kByStep[n > 0], 1, 64, arguments);
}
