"""Time a call of an operator, beside the libraries' own ways to wrap it. run.py prints it."""

import json

import hotjit
import jax
import numpy as np
import torch
from templates import take_turns

SOURCE = """
template <class T> hotjit::Tensor generic(hotjit::Tensor x, const T* w, float eps) {
  const long width = x.size(-1);
  auto y = hotjit::Tensor::EmptyLike(x);
  const T* in = x.data<const T>();
  for (T *out = y.data<T>(), *end = out + y.numel(); out != end; in += width, out += width) {
    T squares = 0;
    for (long i = 0; i < width; ++i) squares += in[i] * in[i];
    const T scale = 1 / std::sqrt(squares / width + eps);
    for (long i = 0; i < width; ++i) out[i] = in[i] * scale * w[i];
  }
  return y;
}
hotjit::Tensor rms(hotjit::Tensor x, const float* w, float eps) { return generic(x, w, eps); }
void add_into(const float* x, float* y, long n) { while (n--) y[n] += x[n]; }
"""
CALLS_IN_A_LOOP = 100


def torch_rows(module: hotjit.Module) -> dict[str, list[float]]:
    @torch.library.custom_op("bench::rms", mutates_args=())
    def rms(x: torch.Tensor, w: torch.Tensor, eps: float) -> torch.Tensor:
        return module.rms(x, w, eps)

    @torch.library.custom_op("bench::add_into", mutates_args=["y"])
    def add_into(x: torch.Tensor, y: torch.Tensor, n: int) -> None:
        module.add_into(x, y, n)

    rms.register_fake(lambda x, w, eps: torch.empty_like(x))
    rms.register_autograd(lambda context, grad: (grad, None, None))
    op = hotjit.torch.op
    with_backward = op(module.rms, backward=lambda grad, result, x, w, eps: (grad, None))
    norm, add = "f(x, w, 1e-6)", "f(x, w, 16)"
    rows = {
        "A torch operator that allocates, against `custom_op`": (norm, with_backward, rms),
        "With `out`": (norm, op(module.rms, out=lambda x, w, eps: x), rms),
        "Of a template": (norm, op(module.generic), rms),
        "One that writes in place": (add, op(module.add_into), add_into),
        "One whose input requires a gradient": ("f(leaf, w, 1e-6)", with_backward, rms),
    }
    names = {
        "x": torch.ones(4, 16),
        "w": torch.ones(16),
        "leaf": torch.ones(4, 16).requires_grad_(),
    }
    return {
        work: take_turns([call, call.replace("f", "g", 1)], 200, f=ours, g=theirs, **names)
        for work, (call, ours, theirs) in rows.items()
    }


def jax_rows(module: hotjit.Module) -> dict[str, list[float]]:
    def callback(x: jax.Array, w: jax.Array, eps: float) -> jax.Array:
        def on_host(x: jax.Array, w: jax.Array) -> np.ndarray:
            return module.rms(np.asarray(x), np.asarray(w), eps)

        return jax.pure_callback(on_host, jax.ShapeDtypeStruct(x.shape, x.dtype), x, w)

    x, w = jax.numpy.ones((4, 16)), jax.numpy.ones(16)
    rows = {}
    for work, count in {
        "A JAX operator under `jit`, against `pure_callback`": 1,
        f"Each of {CALLS_IN_A_LOOP} calls in one `jit`": CALLS_IN_A_LOOP,
    }.items():
        ours, theirs = (
            jax.jit(
                lambda x, w, f=f, n=count: jax.lax.fori_loop(0, n, lambda _, x: f(x, w, 1e-6), x)
            )
            for f in (hotjit.jax.op(module.rms), callback)
        )
        calls = [f"{name}(x, w).block_until_ready()" for name in "fg"]
        medians = take_turns(calls, max(1, 20 // count), f=ours, g=theirs, x=x, w=w)
        rows[work] = [seconds / count for seconds in medians]
    return rows


if __name__ == "__main__":
    loaded = hotjit.load_inline(SOURCE)
    print(json.dumps(torch_rows(loaded) | jax_rows(loaded)))
