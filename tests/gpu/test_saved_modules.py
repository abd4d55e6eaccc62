"""Kernels run from a module file, alone and as `prebuilt`."""

import hotjit
import torch

SOURCE = """
template <class T, int BLOCK> __global__ void twice(T* x, int n) {
  int i = blockIdx.x * BLOCK + threadIdx.x;
  if (i < n) x[i] += x[i];
}"""


def tuned(module):
    return hotjit.autotune(
        module.twice,
        {"BLOCK": [64, 256]},
        launch=lambda a: (-(-a["n"] // a["BLOCK"]), a["BLOCK"]),
    )


def test_a_tuned_kernel_runs_with_compiling_forbidden(tmp_path, monkeypatch):
    x = torch.ones(1000, dtype=torch.half, device="cuda")
    module = hotjit.load_inline(cuda_sources=SOURCE)
    tuned(module)(x, 1000)
    file = tmp_path / "twice.hotjit"
    hotjit.save_module(module, file)

    monkeypatch.setenv("HOTJIT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("HOTJIT_NO_COMPILE", "1")
    for module in (hotjit.load_module(file), hotjit.load_inline(None, SOURCE, prebuilt=file)):
        fast = tuned(module)
        fast(x, 1000)
        assert fast.trials == []
    assert x.eq(8).all()
