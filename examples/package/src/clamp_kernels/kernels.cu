template <class T>
static __host__ __device__ T Clamped(T value, T low, T high) {
  return value < low ? low : value > high ? high : value;
}

template <class T>
static __global__ void ClampOnGpu(hotjit::Accessor<T, 1> x, T low, T high) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < x.size(0)) x(i) = Clamped(x(i), low, high);
}

template <class T>
void clamp(hotjit::Accessor<T, 1> x, double low, double high, bool on_gpu) {
  if (!on_gpu) {
    for (int64_t i = 0; i < x.size(0); ++i) x(i) = Clamped<T>(x(i), low, high);
  } else if (x.size(0) > 0) {
    ClampOnGpu<T><<<(x.size(0) + 255) / 256, 256>>>(x, low, high);
  }
}
