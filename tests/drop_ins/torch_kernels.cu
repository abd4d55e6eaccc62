#include <ATen/AccumulateType.h>
#include <ATen/OpMathType.h>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAException.h>
#include <torch/extension.h>

#define CHECK_INPUT(x) TORCH_CHECK(x.is_cuda(), #x " must be on the GPU")

// Both halves compile this, so torch's own types vouch for the stand-ins.
template <class T>
struct ResultTypes {
  template <class Other>
  using Sum = decltype(std::declval<T>() + std::declval<Other>());
  static constexpr bool kAreTorchs =
      std::is_same_v<Sum<T>, T> && std::is_same_v<Sum<int>, T> && std::is_same_v<Sum<int64_t>, T> &&
      std::is_same_v<Sum<float>, float> && std::is_same_v<Sum<double>, double> &&
      std::is_same_v<at::opmath_type<T>, float> && std::is_same_v<at::acc_type<T, true>, float>;
};
static_assert(ResultTypes<at::Half>::kAreTorchs && ResultTypes<c10::BFloat16>::kAreTorchs);
static_assert(std::numeric_limits<at::Half>::lowest().x == 0xFBFF &&
              std::numeric_limits<at::Half>::epsilon().x == 0x1400 &&
              std::numeric_limits<at::BFloat16>::min().x == 0x80 &&
              std::numeric_limits<at::BFloat16>::epsilon().x == 0x3C00);

template <class T, class OnCpu, class OnGpu, class Math = T>
constexpr bool kAccumulates =
    std::is_same_v<at::acc_type<T, false>, OnCpu> && std::is_same_v<at::acc_type<T, true>, OnGpu> &&
    std::is_same_v<at::opmath_type<T>, Math>;
static_assert(kAccumulates<bool, bool, bool> && kAccumulates<char, long, long> &&
              kAccumulates<int8_t, long, long> && kAccumulates<uint8_t, long, long> &&
              kAccumulates<short, long, long> && kAccumulates<long, long, long> &&
              kAccumulates<double, double, double> && kAccumulates<float, double, float>);
static_assert(kAccumulates<at::Float8_e5m2, float, float, float> &&
              kAccumulates<at::Float8_e4m3fn, float, float, float> &&
              kAccumulates<at::Float8_e5m2fnuz, float, float, float> &&
              kAccumulates<at::Float8_e4m3fnuz, float, float, float>);
using Narrow = c10::complex<at::Half>;
using Single = c10::complex<float>;
using Double = c10::complex<double>;
static_assert(kAccumulates<Narrow, Single, Single, Single> &&
              kAccumulates<Single, Double, Single> && kAccumulates<Double, Double, Double>);

// Each member of an accessor that device code can call.
template <class Accessor, class Index>
constexpr bool kHasTorchsMembers =
    std::is_same_v<decltype(std::declval<Accessor>().size(0)), Index> &&
    std::is_same_v<decltype(std::declval<Accessor>().stride(0)), Index> &&
    std::is_same_v<decltype(std::declval<Accessor>().data()), float*> &&
    std::is_same_v<typename Accessor::PtrType, float*> &&
    std::is_same_v<decltype(std::declval<Accessor>()[0][0]), float&>;
static_assert(kHasTorchsMembers<at::PackedTensorAccessor32<float, 2>, int> &&
              kHasTorchsMembers<at::PackedTensorAccessor64<float, 2>, long> &&
              kHasTorchsMembers<at::TensorAccessor<float, 2>, long>);
__device__ void keep_in_slice(Narrow, Single, Double) {}

template <class scalar_t>
C10_DEVICE scalar_t polynomial(scalar_t x) {
  scalar_t y = -x * x + 3;
  y *= static_cast<scalar_t>(0.5f);
  return y > 0 ? y : scalar_t(0);
}

template <class scalar_t>
__global__ void arithmetic(const scalar_t* x,
                           torch::PackedTensorAccessor32<scalar_t, 2, torch::RestrictPtrTraits> y) {
  CUDA_KERNEL_ASSERT(threadIdx.x < y.size(1));
  y[blockIdx.x][threadIdx.x] = polynomial(__ldg(x + blockIdx.x * y.size(1) + threadIdx.x));
}

torch::Tensor run(torch::Tensor x) {
  CHECK_INPUT(x);
  torch::Tensor y = torch::zeros({x.size(1), x.size(0)}, x.options()).t();
  AT_DISPATCH_FLOATING_TYPES_AND2(at::kHalf, at::kBFloat16, x.scalar_type(), "run", [&] {
    arithmetic<<<x.size(0), x.size(1)>>>(
        x.const_data_ptr<scalar_t>(), y.packed_accessor32<scalar_t, 2, torch::RestrictPtrTraits>());
    C10_CUDA_KERNEL_LAUNCH_CHECK();
  });
  return y;
}
