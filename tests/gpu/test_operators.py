"""Operators of torch and JAX, on hardware."""

import hotjit
import pytest
import torch
from support import training
from torch.testing import assert_close

SOURCE = """
template <class T, int BLOCK = 128> __global__ void add_into(const T* x, T* y, int n) {
  if (int i = blockIdx.x * BLOCK + threadIdx.x; i < n) y[i] += x[i];
}
hotjit::Tensor twice(hotjit::Tensor x) {
  auto once = hotjit::Tensor::ZerosLike(x), y = hotjit::Tensor::ZerosLike(x);
  const int n = x.numel(), blocks = (n + 127) / 128;
  add_into<<<blocks, 128>>>(x.data<const float>(), once.data<float>(), n);
  for (int i = 0; i < 2; ++i)
    add_into<<<blocks, 128>>>(once.data<const float>(), y.data<float>(), n);
  return y;
}
int count(hotjit::Tensor x) { return x.numel(); }
void writable(hotjit::Tensor x) { x.data<float>(); }
"""


def launch(a):
    return -(-a["n"] // a["BLOCK"]), a["BLOCK"]


@pytest.fixture(scope="module")
def mod():
    return hotjit.load_inline(cuda_sources=SOURCE)


@pytest.fixture(scope="module")
def rms():
    return hotjit.load_inline(cuda_sources=training.SOURCE)


@pytest.mark.parametrize("mode", ["default", "reduce-overhead"])
def test_a_model_trains_under_torch_compile(rms, mode):
    torch.compiler.reset()
    training.assert_alike(*training.torch_losses(rms, "cuda", mode=mode))


def test_a_model_trains_under_jax_jit(rms):
    import jax

    assert jax.default_backend() == "gpu"
    training.assert_alike(*training.jax_losses(rms))


def test_functions_kernels_and_tuned_kernels_pass_opcheck(mod):
    x = torch.rand(1000, device="cuda")
    tuned = hotjit.autotune(mod.add_into, {"BLOCK": [64, 256]}, key="n", launch=launch)
    for add_into in (hotjit.torch.op(mod.add_into, launch=launch), hotjit.torch.op(tuned)):
        y = torch.ones(1000, 2, device="cuda")[:, 0]
        add_into(x, y, 1000)
        assert_close(y, x + 1)
        assert set(torch.library.opcheck(add_into, (x, y, 1000)).values()) == {"SUCCESS"}
    assert set(torch.library.opcheck(hotjit.torch.op(mod.twice), (x,)).values()) == {"SUCCESS"}
    with pytest.raises(ValueError, match="takes a writable pointer"):
        hotjit.torch.op(mod.writable)(x)


def test_a_graph_captures_the_kernels_and_their_memory(mod):
    twice, x = hotjit.torch.op(mod.twice), torch.ones(1000, 2, device="cuda")
    twice(x.T)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = twice(x.T)
    x.fill_(3)
    graph.replay()
    assert_close(y, 2 * x.T)


def test_it_follows_torchs_stream_and_no_other(mod):
    twice, x = hotjit.torch.op(mod.twice), torch.zeros(1000, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()), hotjit.use_stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        assert twice(x.add_(1)).sum().item() == 2000


def test_jax_runs_kernels_temporaries_and_numbers(mod):
    import jax

    add_into = hotjit.jax.op(mod.add_into, launch=launch)
    twice, count = hotjit.jax.op(mod.twice), hotjit.jax.op(mod.count)
    x = jax.numpy.arange(600.0).reshape(2, 300)
    y = jax.jit(jax.vmap(lambda x: add_into(twice(x), x, 300) + count(x)))(x)
    assert (y == 3 * x + 300).all()
