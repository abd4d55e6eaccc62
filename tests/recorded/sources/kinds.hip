#include <hip/hip_bfloat16.h>
#include <hip/hip_complex.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <iostream>
#include <limits>
#include <type_traits>
#include <vector>

namespace cg = cooperative_groups;

struct Plan {
  hipStream_t stream;
  std::vector<int> steps;
};

struct Span {
  float* data;
  int64_t size;
  std::array<short, 3> pad;
};

static __constant__ float weight;

namespace {

template <class T, std::enable_if_t<sizeof(T) <= 8, int> = 0>
__global__ void __launch_bounds__(256) scale(T* x, int64_t n, float by) {
  HIP_DYNAMIC_SHARED(float, tile)
  tile[hipThreadIdx_x] = float(x[hipThreadIdx_x]) * by;
  __syncthreads();
  if (threadIdx.x < n) x[threadIdx.x] = T(tile[warpSize - 1] * weight);
}

}  // namespace

__global__ void limits(Span span) {
  static_assert(std::is_same_v<int64_t, long> && std::is_same_v<std::uint64_t, unsigned long>);
  span.data[0] = std::max({span.data[1], FLT_MIN, -INFINITY}) + std::fabs(span.data[2]);
  static_assert(std::is_same_v<decltype(std::pow(1.f, 2.0)), double>);
  span.data[1] = std::numeric_limits<float>::max() / std::sqrt(span.size) + std::isnan(*span.data);
#if __HIP_ARCH_HAS_WARP_SHUFFLE__ && defined(__HIP_DEVICE_COMPILE__) && !defined(__HIPCC_RTC__)
  span.data[2] = __shfl_down(std::move(span.data[2]), 1);
#endif
}

__global__ void overloaded(float* x) { atomicAdd(x, cg::this_thread_block().thread_rank()); }
__global__ void overloaded(hipFloatComplex* x) { x[0] = hipCmulf(x[1], x[2]); }

void run(float* x, int n) {
  (void)hipMemcpyToSymbol(HIP_SYMBOL(weight), x, sizeof(float));
  scale<<<n / 256, 256, 1024>>>(x, n, 2.f);
  scale<<<1, 64, 256>>>(reinterpret_cast<int64_t*>(x), n, 3.f);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<__half>), dim3(2, 3), 64, 256, 0,
                     reinterpret_cast<__half*>(x), n, 4.f);
  scale<<<1, 64, 256>>>(reinterpret_cast<hip_bfloat16*>(x), n, 5.f);
  static Span span;
  span.data = x;
  span.size = n;
  limits<<<1, 1>>>(span);
  overloaded<<<1, 1>>>(x);
  overloaded<<<1, 1>>>(reinterpret_cast<hipFloatComplex*>(x));
  if (n < 0) std::cout << Plan().steps.size();
}
