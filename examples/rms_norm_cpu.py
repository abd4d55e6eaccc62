"""The maths of rms_norm.py as templates for the CPU, tuned over the width of their sums."""

import hotjit
from rms_norm import as_function, check

SOURCE = r"""
template <class T, int N> using In = hotjit::Accessor<const T, N>;
template <class T> using Out = hotjit::Accessor<T, 2>;

// LANES sums run side by side, so that one need not wait for the addition before it.
template <int LANES, class Term> static float row_mean(long width, Term term) {
  float sums[LANES] = {}, sum = 0;
  long i = 0;
  for (; i + LANES <= width; i += LANES)
    for (int lane = 0; lane < LANES; ++lane) sums[lane] += term(i + lane);
  for (; i < width; ++i) sum += term(i);
  for (float part : sums) sum += part;
  return sum / width;
}

template <class T, int LANES> void forward(In<T, 2> x, In<T, 1> w, Out<T> y, float* scales) {
  for (long row = 0, width = x.size(1); row < x.size(0); ++row) {
    const auto square = [&](long i) { return float(x(row, i)) * float(x(row, i)); };
    const float scale = scales[row] = 1 / std::sqrt(row_mean<LANES>(width, square) + 1e-6f);
    for (long i = 0; i < width; ++i) y(row, i) = float(x(row, i)) * scale * float(w(i));
  }
}

template <class T, int LANES>
void backward(In<T, 2> dy, In<T, 2> x, In<T, 1> w, const float* scales, Out<T> dx, float* dw) {
  for (long row = 0, width = x.size(1); row < x.size(0); ++row) {
    const auto normed = [&](long i) { return float(x(row, i)) * scales[row]; };
    const auto pulled = [&](long i) { return float(dy(row, i)) * float(w(i)); };
    const float dot = row_mean<LANES>(width, [&](long i) { return pulled(i) * normed(i); });
    for (long i = 0; i < width; ++i) {
      dx(row, i) = scales[row] * (pulled(i) - normed(i) * dot);
      dw[i] += float(dy(row, i)) * normed(i);
    }
  }
}
"""


def main() -> None:
    module = hotjit.load_inline(SOURCE)
    forward, backward = (
        hotjit.autotune(function, {"LANES": [1, 4, 16]}, key="x")
        for function in (module.forward, module.backward)
    )
    check(as_function(forward, backward), "cpu")
    print(forward.trials)


if __name__ == "__main__":
    main()
