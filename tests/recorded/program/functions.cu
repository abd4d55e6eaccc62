// It has no kernel and no variable.
#include "shared.cuh"

__device__ float weigh(float x, int i) { return x * weights[i & 3]; }

template <class T>
__device__ T twice(T x) {
  return x + x;
}
template __device__ float twice(float);

template <class T>
__device__ Range<T>::Range(T low, T high) : low(low), high(high) {}
template <class T>
__device__ T Range<T>::Clamp(T x) const {
  return min(max(x, low), high);
}
template struct Range<float>;
