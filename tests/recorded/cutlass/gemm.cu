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
  Gemm()({{n, n, n}, {x, n}, {x, n}, {x, n}, {x, n}, {1, 0}});
}
