// `run` launches each kernel as test_parameters.py does directly.
#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <hotjit/accessor.h>

#include <cuda/std/span>
#include <span>

// With a half2 in it, nvcc would copy it member by member and leave anything in its padding.
struct Inner {
  char tag;
  short2 pair;
  nv_bfloat16 brain;
};

struct Params {
  const float* in;
  bool is_on;
  double scale;
  Inner inner[2];
  int3 shape;
  unsigned low : 3;
  int high : 9;
  alignas(32) float4 wide;
  half eps;
};

__global__ void structs(char first, Params p, float4* out) { out->x = p.in[p.shape.z] * p.scale; }
__global__ void vectors(int3 a, char b, double2 c, dim3 d, half2 e, uchar4 f, half2* out) {}
__global__ void mapped(char first, const __grid_constant__ CUtensorMap map) {}
__global__ void views(std::span<const float> a, cuda::std::span<float4> b,
                      hotjit::Accessor<const float, 2> c) {}
__global__ void together(int n) {}

void launch_extended(int n, bool cooperative, unsigned cluster) {
  cudaLaunchAttribute attributes[2] = {{cudaLaunchAttributeClusterDimension},
                                       {cudaLaunchAttributeCooperative}};
  attributes[0].val.clusterDim = {cluster, 2, 1};
  attributes[1].val.cooperative = cooperative;
  const cudaLaunchConfig_t config = {{8, 2}, 32, 0, nullptr, attributes, 2};
  cudaLaunchKernelEx(&config, together, n);
}

void run(float* x) {
  Params p;
  memset(&p, 0, sizeof p);
  p.in = x;
  p.is_on = true;
  p.scale = 0.1;
  p.inner[1].tag = 'a';
  p.inner[1].pair = {1, -2};
  p.inner[1].brain = 0.3f;
  p.shape = {1, -2, 3};
  p.low = 5;
  p.high = -200;
  p.wide = {1, 2, 3, 0.1f};
  p.eps = 1e-6f;
  structs<<<1, 1>>>(1, p, reinterpret_cast<float4*>(x));

  vectors<<<1, 1>>>({1, 2, -3}, 4, {0.1, 6}, dim3(7, 8), half2(0.1f, 9.f), {1, 2, 3, 255},
                    reinterpret_cast<half2*>(x));

  CUtensorMap map;
  for (int i = 0; i < sizeof map; ++i) reinterpret_cast<char*>(&map)[i] = i;
  mapped<<<1, 1>>>(1, map);

  const long sizes[] = {2, 4}, strides[] = {4, 1};
  views<<<1, 1>>>({x, 8}, {reinterpret_cast<float4*>(x), 2}, {x, sizes, strides});

  int n = 1;
  void* arguments[] = {&n};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(together), 4, 32, arguments);
  launch_extended(2, false, 2);
  launch_extended(3, true, 8);
}
