"""A CPU kernel that takes a NumPy array and returns one."""

import hotjit
import numpy as np

module = hotjit.load_inline(r"""
hotjit::Tensor moving_average(hotjit::Tensor x, int64_t window = 3) {
  HOTJIT_CHECK(x.ndim() == 1 && x.is_contiguous()) << "expected a contiguous vector";
  HOTJIT_CHECK(window >= 1 && window <= x.numel()) << "bad window " << window;
  auto y = hotjit::Tensor::Empty({x.numel() - window + 1}, x.dtype(), x.device());
  const double* in = x.data<const double>();
  double* out = y.data<double>();
  double sum = 0;
  for (int64_t i = 0; i < x.numel(); ++i) {
    sum += in[i] - (i >= window ? in[i - window] : 0);
    if (i + 1 >= window) out[i + 1 - window] = sum / window;
  }
  return y;
}
""")

signal = np.random.default_rng(0).normal(size=1000)
smooth = module.moving_average(signal, window=5)
np.testing.assert_allclose(smooth, np.convolve(signal, np.ones(5) / 5, "valid"), atol=1e-12)
print("moving_average agrees with np.convolve")
