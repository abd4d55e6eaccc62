"""Trains a small model with RMSNorm as an operator, and again with the library's own maths."""

import hotjit
import numpy as np

STEPS = 5
RATE = 0.1
# The same functions serve the CPU and, with a thread for each row, a GPU.
SOURCE = """
using hotjit::Tensor;
#ifdef __CUDACC__
template <class Work> __global__ void each_row(long rows, Work work) {
  if (long row = blockIdx.x * blockDim.x + threadIdx.x; row < rows) work(row);
}
#define EACH_ROW(rows, ...) each_row<<<(rows + 63) / 64, 64>>>(rows, __VA_ARGS__)
#else
#define __host__
#define __device__
#define EACH_ROW(rows, ...) for (long row = 0; row < rows; ++row) __VA_ARGS__(row)
#endif

struct Rows {
  const float *x, *w, *dy;
  float *out, *dw;
  long width;
  __host__ __device__ void operator()(long row) const {
    const long at = row * width;
    float squares = 0, dot = 0;
    for (long i = 0; i < width; ++i) squares += x[at + i] * x[at + i];
    const float scale = 1 / sqrtf(squares / width + 1e-6f);
    for (long i = 0; dy && i < width; ++i) dot += dy[at + i] * w[i] * x[at + i] * scale / width;
    for (long i = 0; i < width; ++i) {
      const float normed = x[at + i] * scale;
      out[at + i] = dy ? scale * (dy[at + i] * w[i] - normed * dot) : normed * w[i];
      if (dy) dw[at + i] = dy[at + i] * normed;
    }
  }
};

Tensor rms(Tensor x, const float* w) {
  Tensor y = Tensor::EmptyLike(x);
  EACH_ROW(x.size(0), Rows{x.data<const float>(), w, nullptr, y.data<float>(), nullptr, x.size(1)});
  return y;
}

// The second result has each row's part of the weight's gradient.
std::pair<Tensor, Tensor> rms_backward(const float* dy, Tensor x, const float* w) {
  Tensor dx = Tensor::EmptyLike(x), dw = Tensor::EmptyLike(x);
  EACH_ROW(x.size(0),
           Rows{x.data<const float>(), w, dy, dx.data<float>(), dw.data<float>(), x.size(1)});
  return {dx, dw};
}
"""


def rms_norm_of(library, module):
    def backward(grad, result, x, w):
        dx, dw = library.op(module.rms_backward)(grad, x, w)
        return dx, dw.sum(0)

    return library.op(module.rms, backward=backward)


def loss_of(rms_norm):
    def loss(weights, x, target):
        first, scale, second = weights
        return ((rms_norm(x @ first, scale) @ second - target) ** 2).mean()

    return loss


def problem(convert):
    random = np.random.default_rng(0)
    shapes = [(8, 16), (16,), (16, 4), (32, 8), (32, 4)]
    *weights, x, target = (convert(random.normal(0, 0.5, s).astype(np.float32)) for s in shapes)
    return weights, x, target


def train(loss_and_grads, convert):
    weights, x, target = problem(convert)
    losses = []
    for _ in range(STEPS):
        loss, grads = loss_and_grads(weights, x, target)
        weights = [weight - RATE * grad for weight, grad in zip(weights, grads, strict=True)]
        losses.append(float(loss))
    return losses


def torch_losses(module, device, **options):
    import torch

    def losses(loss):
        def loss_and_grads(weights, x, target):
            torch.compiler.cudagraph_mark_step_begin()
            weights = [weight.detach().requires_grad_() for weight in weights]
            value = loss(weights, x, target)
            return value.detach(), torch.autograd.grad(value, weights)

        return train(loss_and_grads, lambda array: torch.from_numpy(array).to(device))

    ours = torch.compile(loss_of(rms_norm_of(hotjit.torch, module)), fullgraph=True, **options)
    return losses(ours), losses(loss_of(lambda x, w: torch.rms_norm(x, w.shape, w, 1e-6)))


def jax_losses(module):
    import jax

    def own(x, w):
        return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6) * w

    with jax.default_matmul_precision("highest"):
        return [
            train(jax.jit(jax.value_and_grad(loss_of(rms_norm))), jax.numpy.asarray)
            for rms_norm in (rms_norm_of(hotjit.jax, module), own)
        ]


def assert_alike(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)
    assert ours[-1] < 0.8 * ours[0]
