// Shares out a loop's iterations. Clang numbers them from `lower` to `upper`, both included, in
// steps of one.
#include <algorithm>

#include "src/jit/linked/gomp.h"

using Index = unsigned long long;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
using StartWithChunk = bool(bool up, Index begin, Index end, Index step, Index chunk, Index* first,
                            Index* after);
using Start = bool(bool up, Index begin, Index end, Index step, Index* first, Index* after);
using Next = bool(Index* first, Index* after);
StartWithChunk GOMP_loop_ull_static_start, GOMP_loop_ull_dynamic_start, GOMP_loop_ull_guided_start,
    GOMP_loop_ull_ordered_static_start, GOMP_loop_ull_ordered_dynamic_start,
    GOMP_loop_ull_ordered_guided_start;
Start GOMP_loop_ull_runtime_start, GOMP_loop_ull_ordered_runtime_start;
// These two go on with a loop of any schedule.
Next GOMP_loop_ull_runtime_next, GOMP_loop_ull_ordered_runtime_next;
}
// NOLINTEND(readability-identifier-naming)

namespace {

// LLVM's numbers. An ordered loop adds kOrdered, and modifiers take the high bits.
enum Schedule : uint8_t {
  kStaticChunked = 33,
  kStatic = 34,
  kDynamic = 35,
  kGuided = 36,
  kRuntime = 37,
  kOrdered = 32,
};

int WithoutModifiers(int32_t schedule) { return schedule & 0xFF; }

template <class Int>
void ShareStatically(int32_t schedule, int32_t* is_last, Int* lower, Int* upper, Int* stride,
                     Index chunk) {
  *is_last = 0;
  *stride = 1;
  if (*upper < *lower) return;
  const Index threads = omp_get_num_threads();
  const Index thread = omp_get_thread_num();
  const Index count = static_cast<Index>(*upper) - static_cast<Index>(*lower) + 1;
  Index first = 0;
  if (WithoutModifiers(schedule) == kStatic) {
    first = thread * (count / threads) + std::min(thread, count % threads);
    chunk = count / threads + (thread < count % threads ? 1 : 0);
    *is_last = chunk > 0 && first + chunk == count ? 1 : 0;
    *stride = static_cast<Int>(count);
  } else {
    chunk = std::clamp<Index>(chunk, 1, count);
    const Index chunks = (count - 1) / chunk + 1;
    first = std::min(thread * chunk, count);
    *is_last = (chunks - 1) % threads == thread ? 1 : 0;
    *stride = static_cast<Int>(std::min(threads, chunks) * chunk);
  }
  *lower += static_cast<Int>(first);
  *upper = *lower + static_cast<Int>(chunk) - 1;  // Clang cuts the last chunk short
}

// A loop whose chunks are handed out one by one. A nested region may have its own.
struct Loop {
  Loop* outer;
  Index lower;
  Index count;
  bool is_ordered;
  // GCC's runtime gives the first chunk as the loop starts, and LLVM's only when asked.
  bool is_new;
  bool has_chunk;
  Index first;
  Index after;
};

thread_local Loop* innermost_loop = nullptr;

void BeginLoop(int32_t schedule, Index lower, Index count, Index chunk) {
  int kind = WithoutModifiers(schedule);
  const bool is_ordered = kind >= kStaticChunked + kOrdered;
  if (is_ordered) kind -= kOrdered;
  Loop& loop =
      *(innermost_loop = new Loop{innermost_loop, lower, count, is_ordered, true, false, 0, 0});
  if (kind == kRuntime) {
    Start* start = is_ordered ? GOMP_loop_ull_ordered_runtime_start : GOMP_loop_ull_runtime_start;
    loop.has_chunk = start(true, 0, count, 1, &loop.first, &loop.after);
    return;
  }
  StartWithChunk* start =
      is_ordered ? GOMP_loop_ull_ordered_static_start : GOMP_loop_ull_static_start;
  if (kind == kDynamic)
    start = is_ordered ? GOMP_loop_ull_ordered_dynamic_start : GOMP_loop_ull_dynamic_start;
  if (kind == kGuided)
    start = is_ordered ? GOMP_loop_ull_ordered_guided_start : GOMP_loop_ull_guided_start;
  const bool has_chunk_size = kind == kStaticChunked || kind == kDynamic || kind == kGuided;
  loop.has_chunk = start(true, 0, count, 1, has_chunk_size ? std::max<Index>(chunk, 1) : 0,
                         &loop.first, &loop.after);
}

template <class Int>
int NextChunk(int32_t* is_last, Int* lower, Int* upper, Int* stride) {
  Loop* loop = innermost_loop;
  if (!loop->is_new) {
    Next* next = loop->is_ordered ? GOMP_loop_ull_ordered_runtime_next : GOMP_loop_ull_runtime_next;
    loop->has_chunk = next(&loop->first, &loop->after);
  }
  loop->is_new = false;
  if (!loop->has_chunk) {
    GOMP_loop_end_nowait();
    innermost_loop = loop->outer;
    delete loop;
    return 0;
  }
  *lower = static_cast<Int>(loop->lower + loop->first);
  *upper = static_cast<Int>(loop->lower + loop->after - 1);
  *stride = 1;
  *is_last = loop->after == loop->count ? 1 : 0;
  return 1;
}

}  // namespace

#define HOTJIT_LOOPS_OVER(Int, suffix)                                                            \
  void __kmpc_for_static_init_##suffix(void*, int32_t, int32_t schedule, int32_t* is_last,        \
                                       Int* lower, Int* upper, Int* stride, Int, Int chunk) {     \
    ShareStatically(schedule, is_last, lower, upper, stride, chunk);                              \
  }                                                                                               \
  void __kmpc_dispatch_init_##suffix(void*, int32_t, int32_t schedule, Int lower, Int upper, Int, \
                                     Int chunk) {                                                 \
    BeginLoop(schedule, lower, upper < lower ? 0 : static_cast<Index>(upper) - lower + 1, chunk); \
  }                                                                                               \
  int __kmpc_dispatch_next_##suffix(void*, int32_t, int32_t* is_last, Int* lower, Int* upper,     \
                                    Int* stride) {                                                \
    return NextChunk(is_last, lower, upper, stride);                                              \
  }                                                                                               \
  void __kmpc_dispatch_fini_##suffix(void*, int32_t) {}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
HOTJIT_LOOPS_OVER(int32_t, 4)
HOTJIT_LOOPS_OVER(uint32_t, 4u)
HOTJIT_LOOPS_OVER(int64_t, 8)
HOTJIT_LOOPS_OVER(uint64_t, 8u)
void __kmpc_for_static_fini(void*, int32_t) {}
void __kmpc_dispatch_deinit(void*, int32_t) {}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
