// What first.cu, second.cu and functions.cu know of each other.
extern __constant__ float weights[4];
extern __device__ int count;
__device__ float weigh(float x, int i);
__global__ void scale(float* x, float factor);
void run_second(float* x, int n);

template <class T>
__device__ T twice(T x);

template <class T>
struct Range {
  __device__ Range(T low, T high);
  __device__ T Clamp(T x) const;
  T low, high;
};

template <class T>
__global__ void fill(T* x, T value) {
  x[threadIdx.x] = value;
}
