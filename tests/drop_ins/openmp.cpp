// Each function returns a bit for every check that failed.
#include <omp.h>

#include <atomic>
#include <memory>
#include <numeric>
#include <vector>

namespace {

struct Checks {
  void operator()(bool holds) { failed |= (holds ? 0L : 1L) << count++; }
  long failed = 0;
  int count = 0;
};

template <class Int>
bool SharesOut(Int begin, Int end) {
  std::vector<int> visits(end - begin);
  Int last = begin;
  const auto visit = [&](Int i) { ++visits[i - begin]; };
#pragma omp parallel
  {
#pragma omp for lastprivate(last)
    for (Int i = begin; i < end; ++i) visit(last = i);
#pragma omp for schedule(static, 3)
    for (Int i = begin; i < end; ++i) visit(i);
#pragma omp for schedule(dynamic, 2)
    for (Int i = end; i > begin; --i) visit(i - 1);
#pragma omp for schedule(guided)
    for (Int i = begin; i < end; ++i) visit(i);
#pragma omp for schedule(runtime)
    for (Int i = begin; i < end; ++i) visit(i);
#pragma omp for schedule(auto)
    for (Int i = begin; i < end; ++i) visit(i);
#pragma omp for simd schedule(simd : static, 4)
    for (Int i = begin; i < end; ++i) ++visits[i - begin];
  }
  return visits == std::vector<int>(end - begin, 7) && (begin == end || last == end - 1);
}

long Fibonacci(int n) {
  if (n < 2) return n;
  long a = 0;
  long b = 0;
#pragma omp task shared(a) if (n > 8)
  a = Fibonacci(n - 1);
#pragma omp task shared(b) untied
  {
#pragma omp taskyield
    b = Fibonacci(n - 2);
  }
#pragma omp taskwait
  return a + b;
}

}  // namespace

extern "C" long Loops() {
  Checks check;
  for (const int count : {0, 1, 2, 5, 100}) {
    check(SharesOut(-3, count - 3) && SharesOut(7U, count + 7U));
    check(SharesOut(1L << 40, (1L << 40) + count) && SharesOut(0UL, count + 0UL));
  }
  std::vector<int> order;
  long sum = 0;
  int last = 0;
#pragma omp parallel
  {
#pragma omp for ordered schedule(dynamic) lastprivate(last)
    for (int i = 0; i < 20; ++i) {
#pragma omp ordered
      order.push_back(last = i);
    }
#pragma omp for ordered
    for (int i = 20; i < 40; ++i) {
#pragma omp ordered
      order.push_back(i);
    }
#pragma omp for collapse(2) reduction(+ : sum) schedule(dynamic)
    for (int i = 0; i < 10; ++i) {
      for (int j = 0; j < 10; ++j) {
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
        for (int k = 0; k < 10; ++k) sum += i * j * k;
      }
    }
  }
  std::vector<int> expected(40);
  std::iota(expected.begin(), expected.end(), 0);
  check(order == expected && last == 19);
  check(sum == 45 * 45 * 45);
  return check.failed;
}

extern "C" long Regions() {
  Checks check;
  int threads = 0, singles = 0, masters = 0, sections = 0, copied = 0, locked = 0;
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7;
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(5) reduction(+ : copied)
  {
    int value = 0;
#pragma omp critical
    threads += a + b + c + d + e + f + g - 27;
#pragma omp single copyprivate(value)
    value = ++singles + 8;
    copied += value;
#pragma omp master
    ++masters;
#pragma omp sections
    {
#pragma omp section
#pragma omp atomic
      sections += 1;
#pragma omp section
#pragma omp atomic
      sections += 2;
    }
    omp_set_nest_lock(&lock);
    locked += omp_test_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
    omp_unset_nest_lock(&lock);
  }
  omp_destroy_nest_lock(&lock);
  check(threads == 5 && singles == 1 && masters == 1 && sections == 3);
  check(copied == 45 && locked == 10);
#pragma omp parallel if (threads == 0) num_threads(5)
  check(omp_get_num_threads() == 1 && omp_get_level() == 1);
#pragma omp parallel
#pragma omp master
  check(omp_get_num_threads() == omp_get_max_threads());
  return check.failed;
}

extern "C" long Tasks() {
  Checks check;
  const auto owned = std::make_shared<int>(2);
  std::atomic<long> sum = 0;
  int chain = 1;
  int last = 0;
#pragma omp parallel
#pragma omp single
  {
    check(Fibonacci(15) == 610);
#pragma omp task depend(out : chain) firstprivate(owned)
    chain += *owned;
#pragma omp task depend(inout : chain)
    chain *= 10;
#pragma omp taskloop grainsize(7) firstprivate(owned) lastprivate(last) shared(sum)
    for (int i = 0; i < 100; ++i) sum += (last = i) * *owned;
    check(sum == 9900 && last == 99);
  }
  check(chain == 30 && owned.use_count() == 1);
  return check.failed;
}
