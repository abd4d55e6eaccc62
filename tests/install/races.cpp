#include <malloc.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

using hotjit::Tensor;

static std::mutex mutex;
static Tensor kept;
static std::function<int64_t(Tensor)> stored;

// It returns only once `count` threads are inside it.
void meet(int count) {
  static std::atomic<int> inside;
  for (++inside; inside < count;) std::this_thread::yield();
}

int64_t allocated() { return mallinfo2().uordblks; }

int64_t first(Tensor x) { return *x.data<const int64_t>(); }
int64_t combine(Tensor x, Tensor y, const int64_t* z) { return first(x) * y.numel() + *z; }
Tensor same(Tensor x) { return x; }
Tensor plus_stream(Tensor x) {
  Tensor y = Tensor::EmptyLike(x);
  *y.data<int64_t>() = first(x) + (int64_t)TVMFFIEnvGetCurrentStream(kDLCUDA, 0);
  return y;
}

// Returns the tensor of the call before.
Tensor exchange(Tensor x) {
  const std::lock_guard lock(mutex);
  std::swap(kept, x);
  return x;
}

struct Pair {
  const int64_t* left;
  const int64_t* right;
};
int64_t add_pair(Pair pair) { return *pair.left + *pair.right; }

template <class T, int N = 1>
double scale(const T* x, int extra = 0) {
  return *x * N + sizeof(T) + extra;
}
template <class T>
double head(std::vector<const T*> items) {
  return *items[0];
}
template <int N>
void count(int64_t* counts, int i) {
  ++counts[i];
}

struct Counter {
  std::atomic<int64_t> total = 0;
  int64_t add(int64_t n) { return total += n; }
};
std::shared_ptr<Counter> make_counter() { return std::make_shared<Counter>(); }

int64_t on_two_threads(std::function<int64_t(int64_t)> f, int64_t n) {
  int64_t theirs = 0;
  std::thread other([&] { theirs = f(n); });
  const int64_t ours = f(n + 1);
  other.join();
  return ours + theirs;
}
void store(std::function<int64_t(Tensor)> f, Tensor x) {
  std::unique_lock lock(mutex);
  stored.swap(f);
  lock.unlock();
  std::this_thread::yield();
}
int64_t call_stored(Tensor x) {
  std::unique_lock lock(mutex);
  const auto f = stored;
  lock.unlock();
  return f(x);
}

void fail(int n) { throw std::out_of_range("number " + std::to_string(n)); }
