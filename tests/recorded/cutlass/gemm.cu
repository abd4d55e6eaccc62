// A CUTLASS launcher, with the host headers that come with one, and its numbers in a kernel.
#include <cutlass/gemm/device/gemm.h>
#include <cutlass/util/host_tensor.h>
#include <cutlass/util/tensor_view_io.h>

#include <limits>

using Row = cutlass::layout::RowMajor;
using Gemm = cutlass::gemm::device::Gemm<float, Row, float, Row, float, Row>;

__global__ void limits(float* x) {
  using Limits = std::numeric_limits<cutlass::half_t>;
  x[0] = Limits::has_infinity ? float(Limits::max()) : 0;
}

void run(float* x, int n) {
  limits<<<1, 1>>>(x);
  Gemm()({{n, 2 * n, 3 * n}, {x, 3 * n}, {x + 4, 2 * n}, {x + 8, 4 * n}, {x + 12, 5 * n}, {2, 3}});
}

// Each of these ints is followed by four bytes of padding, which hold whatever was on the stack.
using Params = Gemm::GemmKernel::Params;
extern "C" size_t offset_of_padding(int which) {
  return (which == 0 ? offsetof(Params, swizzle_log_tile) : offsetof(Params, gemm_k_size)) + 4;
}
