// Kernels and launchers that come out of one macro.
#include <stdexcept>

#define CHECK(call) \
  if ((call) != cudaSuccess) throw std::runtime_error(#call)

#ifdef __CUDA_ARCH__
#define SIDE 1
#else
#define SIDE 2
#endif

#define DEFINE_OP(name, type, expression)          \
  __global__ void name##_kernel(type* x) {         \
    type v = x[threadIdx.x];                       \
    x[threadIdx.x] = (expression) + SIDE;          \
  }                                                \
  void name(type* x, int n) {                      \
    if (n < 0) throw std::invalid_argument(#name); \
    name##_kernel<<<n / 32, 32>>>(x);              \
    CHECK(cudaGetLastError());                     \
  }

#define EACH_OP(define) define(square, float, v* v) define(negate, int, -v)
EACH_OP(DEFINE_OP)

#define AS_IS(...) __VA_ARGS__
AS_IS(
    __global__ void wrapped(float* x) { *x = 1; } void launch_wrapped(float* x) {
      wrapped<<<1, 1>>>(x);
    })

#define KERNEL_THEN_LAUNCHER(name)                    \
  __global__ void name##_kernel(float* x) { *x = 2; } \
  void name(float* x)
KERNEL_THEN_LAUNCHER(split) { split_kernel<<<1, 1>>>(x); }

void run(float* x, int n) {
  square(x, n);
  negate(reinterpret_cast<int*>(x), n);
  launch_wrapped(x);
  split(x);
}
