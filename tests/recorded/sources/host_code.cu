// Host code of every shape, between and inside things that device code needs.
#include <cuda_runtime.h>

#include <chrono>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

using namespace std;
using std::vector;
namespace chrono_alias = std::chrono;

typedef map<string, int> Counts;
static Counts counts;
const string kName = "name";
const int kWidth = 8, kLength = kName.size();
constexpr int Twice(int a) { return 2 * a; }
static_assert(sizeof(Counts) > 1, "");

struct Registry {
  vector<int> items;
};
template <class T>
struct Traits {
  static constexpr int kValue = 1;
};
template <>
struct Traits<string> {
  static constexpr int kValue = 2;
};
struct Tally {
  int count;
} tally;

struct View {
  View(float* data, long size) : data(data), size{size} { counts[kName]++; }
  explicit View(const vector<float>& other);
  template <class T>
  [[nodiscard]] T Describe() const {
    return T(to_string(size));
  }
  friend ostream& operator<<(ostream& out, const View& view) { return out << view.size; }
  static shared_ptr<View> instance;
  __host__ constexpr static int Lanes() { return 32; }
  __host__ __device__ long Size() const {
#ifndef __CUDA_ARCH__
    counts["size"]++;
#endif
    return size;
  }

  float* data;
  long size;
};
shared_ptr<View> View::instance;
View::View(const vector<float>& other) : data(nullptr), size(other.size()) {}

extern "C" [[maybe_unused]] int defines_a_macro() {
#define FROM_INSIDE 5
#if FROM_INSIDE > 9
  return never parsed;
#else
#pragma unroll
  for (int i = 0; i < 2; ++i) cout << "}";
  return 0;
#endif
}

#if __CUDA_ARCH__ >= 800
__device__ int reduce(Tally tally) { return __reduce_max_sync(~0u, tally.count); }
#endif

__global__ void use(View view) {
  int value = Twice(kWidth) + Traits<int>::kValue + FROM_INSIDE + View::Lanes();
#if __CUDA_ARCH__ >= 800
  value += reduce({int(threadIdx.x)});
#endif
  view.data[view.Size()] = value;
}

void run(float* x, int n) try {
  use<<<min(n, 7), max(2L, long(kLength))>>>(View(x, n));
} catch (...) {
}
