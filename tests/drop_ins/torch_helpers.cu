// torch's small helpers for device code, none of which may need the fallback.
#include <ATen/NumericUtils.h>
#include <ATen/OpMathType.h>
#include <ATen/ceil_div.h>
#include <ATen/cuda/detail/KernelUtils.h>
#include <c10/cuda/CUDAMathCompat.h>
#include <c10/util/BFloat16-math.h>
#include <cuda_fp16.h>

#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/DeviceUtils.cuh>
#include <ATen/cuda/NumericLimits.cuh>
#include <ATen/native/cuda/KernelUtils.cuh>
#include <ATen/native/cuda/block_reduce.cuh>

using Narrow = __half;
using Complex = c10::complex<float>;

template <class T>
__global__ void accumulate(T* x, int n) {
  __shared__ float shared[32];
  CUDA_KERNEL_LOOP(i, n) {
    const T value = WARP_SHFL(float(x[i]), 0) + WARP_SHFL_DOWN(x[i], 1);
    if (!at::_isnan(value)) gpuAtomicAdd(x + at::ceil_div(i, 4), value);
    at::native::fastAtomicAdd(x, i, n, at::numeric_limits<T>::lower_bound(), true);
  }
  x[0] = at::native::cuda_utils::BlockReduceSum(c10::cuda::compat::exp(float(x[1])), shared);
}
template __global__ void accumulate(float*, int);
template __global__ void accumulate(at::Half*, int);

__global__ void numbers(const Narrow* narrow, Complex* z, at::BFloat16* b, at::Float8_e4m3fn* e) {
  static_assert(std::is_same_v<decltype(std::exp(*b)), at::BFloat16>);
  static_assert(std::is_same_v<at::opmath_type<c10::complex<at::Half>>, Complex>);
  z[0] = z[1] * Complex(__half2float(*narrow), 1) / z[2];
  *e = float(*b);
}
