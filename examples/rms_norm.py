"""RMSNorm, forward and backward, for float32, float16 and bfloat16: tuned, and checked by torch."""

from collections.abc import Callable
from typing import Any

import hotjit
import torch

SOURCE = r"""
template <class T, int N> using In = hotjit::Accessor<const T, N>;
template <class T> using Out = hotjit::Accessor<T, 2>;

// The mean of each thread's `sum` over a row of `width` elements.
template <int BLOCK> __device__ float row_mean(float sum, long width) {
  __shared__ float warp_sums[BLOCK / 32];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
  __syncthreads();
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (float part : warp_sums) sum += part;
  return sum / width;
}

template <class T, int BLOCK>
__global__ void forward(In<T, 2> x, In<T, 1> w, Out<T> y, float* scales) {
  const long row = blockIdx.x, width = x.size(1);
  float squares = 0;
  for (long i = threadIdx.x; i < width; i += BLOCK) squares += float(x(row, i)) * float(x(row, i));
  const float scale = rsqrtf(row_mean<BLOCK>(squares, width) + 1e-6f);
  if (threadIdx.x == 0) scales[row] = scale;
  for (long i = threadIdx.x; i < width; i += BLOCK)
    y(row, i) = float(x(row, i)) * scale * float(w(i));
}

template <class T, int BLOCK>
__global__ void backward(In<T, 2> dy, In<T, 2> x, In<T, 1> w, const float* scales, Out<T> dx,
                         float* dw) {
  const long row = blockIdx.x, width = x.size(1);
  const auto normed = [&](long i) { return float(x(row, i)) * scales[row]; };
  const auto pulled = [&](long i) { return float(dy(row, i)) * float(w(i)); };
  float dot = 0;
  for (long i = threadIdx.x; i < width; i += BLOCK) dot += pulled(i) * normed(i);
  dot = row_mean<BLOCK>(dot, width);
  for (long i = threadIdx.x; i < width; i += BLOCK) {
    dx(row, i) = scales[row] * (pulled(i) - normed(i) * dot);
    atomicAdd(&dw[i], float(dy(row, i)) * normed(i));
  }
}
"""
DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def tune(kernel: hotjit.Kernel) -> hotjit.Tuned:
    blocks = {"BLOCK": [128, 256, 512]}
    return hotjit.autotune(kernel, blocks, key="x", launch=lambda a: (len(a["x"]), a["BLOCK"]))


def as_function(forward: Callable, backward: Callable) -> Callable:
    # The kernels write their results, so `grad` and `result` are those of `y` and `scales`.
    def gradients(grad: Any, result: Any, x: torch.Tensor, w: torch.Tensor, *written: Any) -> Any:
        dx, dw = torch.empty_like(x), torch.zeros_like(w, dtype=torch.float32)
        hotjit.torch.op(backward)(grad[0], x, w, result[1], dx, dw)
        return dx, dw, None, None

    operator = hotjit.torch.op(forward, backward=gradients)

    def rms_norm(x: torch.Tensor, w: torch.Tensor) -> torch.Tensor:
        y, scales = torch.empty_like(x), x.new_empty(len(x), dtype=torch.float32)
        operator(x, w, y, scales)
        return y

    return rms_norm


def check(rms_norm: Callable, device: str) -> None:
    for dtype in DTYPES:
        x, dy = torch.randn(2, 1000, 16, device=device).to(dtype).mT  # neither is contiguous
        w = torch.rand(1000, device=device).to(dtype)
        inputs = x.requires_grad_(), w.requires_grad_()
        y, exact = rms_norm(x, w), torch.rms_norm(x.float(), w.shape, w.float(), 1e-6).to(dtype)
        got, expected = ([each, *torch.autograd.grad(each, inputs, dy)] for each in (y, exact))
        torch.testing.assert_close(got, expected)
    print("rms_norm agrees with torch")


def main() -> None:
    has_gpu = torch.cuda.is_available()
    module = hotjit.load_inline(cuda_sources=SOURCE, arch=None if has_gpu else "sm_90")
    if not has_gpu:
        for name in ("forward", "backward"):
            for element in ("float", "half", "nv_bfloat16"):
                print("built", module[f"{name}<{element}, 256>"].info.kernels[0].name)
        print("there is no GPU here to run them")
        return
    forward = tune(module.forward)
    check(as_function(forward, tune(module.backward)), "cuda")
    print(forward.trials)


if __name__ == "__main__":
    main()
