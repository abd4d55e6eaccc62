// What the tests of both libraries make operators of.
using hotjit::Accessor;
using hotjit::Tensor;

Tensor scale(Tensor x, double by = 2) {
  Tensor y = Tensor::EmptyLike(x);
  HOTJIT_CHECK(x.is_contiguous());
  HOTJIT_DISPATCH(x.dtype(), (float, double), T, {
    for (int64_t i = 0; i < x.numel(); ++i) y.data<T>()[i] = x.data<const T>()[i] * by;
  });
  return y;
}

Tensor product(Accessor<const float, 1> a, Accessor<const float, 1> b) {
  Tensor y = Tensor::Empty({a.size(0)}, hotjit::DTypeOf<float>(), {kDLCPU, 0});
  for (int64_t i = 0; i < a.size(0); ++i) y.data<float>()[i] = a(i) * b(i);
  return y;
}

constexpr int kThree = 3;
std::tuple<Tensor, int, std::optional<Tensor>> everything(
    Tensor x, std::optional<Tensor> bias, const std::vector<Tensor>& more,
    std::vector<int64_t> sizes, std::pair<float, float> range, const std::string& mode = "abc",
    bool flag = true, int times = kThree, std::optional<float> gain = std::nullopt,
    const float* extra = nullptr) {
  Tensor y = Tensor::Zeros(sizes, x.dtype(), x.device());
  float sum = *x.data<const float>() * times + range.second - range.first + gain.value_or(0);
  for (const Tensor& each : more) sum += *each.data<const float>();
  if (bias) sum += *bias->data<const float>();
  *y.data<float>() = extra == nullptr ? sum : sum + *extra;
  if (!flag) return {y, mode.size(), std::nullopt};
  return {y, mode.size(), Tensor::ZerosLike(x)};
}

Tensor made(int count, DLDataType dtype, DLDevice device) {
  return Tensor::Zeros({count}, dtype, device);
}
std::vector<Tensor> halves(Tensor x) { return {scale(x, 0.5), scale(x, 0.25)}; }
float total(const float* x, int n) { return n == 0 ? 0 : *x + total(x + 1, n - 1); }
double reciprocal(const float* /*unused*/, float x) { return 1 / x; }

void add_into(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) y[i] += x[i];
}
void reverse_into(Accessor<const float, 1> x, Accessor<float, 1> y) {
  for (int64_t i = 0; i < x.size(0); ++i) y(i) = x(x.size(0) - 1 - i);
}
void count_up(std::vector<float*> counters) {
  for (float* counter : counters) ++*counter;
}
Tensor square_in_place(Tensor x) {
  for (int64_t i = 0; i < x.numel(); ++i) x.data<float>()[i] *= x.data<float>()[i];
  return x;
}
void clear_by_address(Tensor x) { *static_cast<float*>(x.data_ptr()) = 0; }
float read_without_const(Tensor x) { return *x.data<float>() + *static_cast<float*>(x->data); }

std::tuple<Tensor, Tensor, Tensor> aliases(Tensor x) {
  const Tensor y = scale(x);
  return {x, y, y};
}
std::pair<Tensor, Tensor> swapped(Tensor x) {
  const Tensor temporary = scale(x, 7);
  const Tensor first = scale(temporary, 1);
  return {first, scale(x, 3)};
}
Tensor transposed(Tensor x) {
  int64_t shape[] = {x.size(1), x.size(0)};
  int64_t strides[] = {1, x.size(1)};
  return Tensor::View({x.data_ptr(), x.device(), 2, x.dtype(), shape, strides, 0});
}
Tensor running_sum(Tensor x) {
  static const Tensor kSum = Tensor::ZerosLike(x);
  add_into(x.data<const float>(), kSum.data<float>(), static_cast<int>(x.numel()));
  return kSum;
}
Tensor positives(Tensor x) {
  int64_t count = 0;
  for (int64_t i = 0; i < x.numel(); ++i) count += x.data<const float>()[i] > 0 ? 1 : 0;
  return Tensor::Zeros({count}, x.dtype(), x.device());
}
Tensor fail(Tensor x, int how) {
  if (how == 0) throw std::invalid_argument("not that");
  if (how == 1) throw 1;
  HOTJIT_CHECK_EQ(how, 2) << "nor that";
  return scale(x);
}

template <class T, int kTimes = 1>
Tensor repeat(Accessor<const T, 1> x, T plus) {
  Tensor y = Tensor::Empty({kTimes * x.size(0)}, hotjit::DTypeOf<T>(), {kDLCPU, 0});
  for (int64_t i = 0; i < y.numel(); ++i) y.data<T>()[i] = x(i % x.size(0)) + plus;
  return y;
}
template <class T, int kStep>
void negate(const T* x, T* y, int n) {
  for (int start = 0; start < kStep; ++start) {
    for (int i = start; i < n; i += kStep) y[i] = -x[i];
  }
}

template <class T>
Tensor full(int count, T value) {
  Tensor y = Tensor::Empty({count}, hotjit::DTypeOf<T>(), {kDLCPU, 0});
  std::fill_n(y.data<T>(), count, value);
  return y;
}
template <class T>
void set_first(T* y, T value) {
  *y = value;
}
Tensor counted(Tensor x, float* count) {
  ++*count;
  return scale(x);
}
std::vector<Tensor> counted_halves(Tensor x, float* count) { return halves(counted(x, count)); }

struct Options {
  int size;
};
int with_struct(Options options) { return options.size; }
std::string with_text() { return "text"; }
