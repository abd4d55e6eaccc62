// Parallel regions, and what synchronises their threads.
#include <alloca.h>
#include <pthread.h>

#include <algorithm>
#include <cstdarg>
#include <utility>

#include "src/jit/linked/gomp.h"

namespace {

thread_local unsigned requested_threads = 0;  // by a num_threads clause, for the next region
thread_local unsigned requested_binding = 0;

// A region's body takes two numbers by address, and then a word for each captured variable.
struct Region {
  void (*body)();
  int count;
  void** captures;
};

// Calls `body` with `count` words, of which the first six travel in registers. C++ has no way to
// say this for a count that is known only at run time. `count` must be even, and at least six.
[[gnu::naked]] void CallWithWords(void (* /*body*/)(), void** /*words*/, size_t /*count*/) {
  asm(R"(
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdi, %r11
    mov %rsi, %r10
  1:
    cmp $6, %rdx
    je 2f
    dec %rdx
    pushq (%r10, %rdx, 8)
    jmp 1b
  2:
    mov (%r10), %rdi
    mov 8(%r10), %rsi
    mov 16(%r10), %rdx
    mov 24(%r10), %rcx
    mov 32(%r10), %r8
    mov 40(%r10), %r9
    call *%r11
    leave
    .cfi_def_cfa %rsp, 8
    ret)");
}

void RunRegion(void* data) {
  const Region& region = *static_cast<Region*>(data);
  int32_t thread = omp_get_thread_num();
  const size_t count = std::max<size_t>(6, (region.count + 3) / 2 * 2);
  auto** words = static_cast<void**>(alloca(count * sizeof(void*)));
  std::fill_n(words, count, &thread);
  std::copy_n(region.captures, region.count, words + 2);
  CallWithWords(region.body, words, count);
}

// A nested lock of GCC's is larger than the one in Clang's <omp.h>, which has room for a pointer.
struct NestedLock {
  pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  int depth = 0;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

void GOMP_parallel_start(void (*body)(void*), void* data, unsigned threads);
void GOMP_parallel_end();

int32_t __kmpc_global_thread_num(void*) { return 0; }
void __kmpc_push_num_threads(void*, int32_t, int32_t count) { requested_threads = count; }
void __kmpc_push_proc_bind(void*, int32_t, int binding) { requested_binding = binding; }

void __kmpc_fork_call(void*, int32_t count, void (*body)(), ...) {
  Region region{body, count, static_cast<void**>(alloca((count + 1) * sizeof(void*)))};
  va_list arguments;
  va_start(arguments, body);
  for (int i = 0; i < count; ++i) region.captures[i] = va_arg(arguments, void*);
  va_end(arguments);
  GOMP_parallel(RunRegion, &region, std::exchange(requested_threads, 0),
                std::exchange(requested_binding, 0));
}

// For a region whose `if` clause is false. The caller runs the body between these two.
void __kmpc_serialized_parallel(void*, int32_t) {
  requested_threads = requested_binding = 0;
  GOMP_parallel_start([](void*) {}, nullptr, 1);
}
void __kmpc_end_serialized_parallel(void*, int32_t) { GOMP_parallel_end(); }

void __kmpc_barrier(void*, int32_t) { GOMP_barrier(); }
void __kmpc_flush(void*) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// Cancellation stays off, as it is by default.
int32_t __kmpc_cancel(void*, int32_t, int32_t) { return 0; }
int32_t __kmpc_cancellationpoint(void*, int32_t, int32_t) { return 0; }
int32_t __kmpc_cancel_barrier(void*, int32_t) {
  GOMP_barrier();
  return 0;
}

int32_t __kmpc_masked(void*, int32_t, int32_t filter) {
  return omp_get_thread_num() == filter ? 1 : 0;
}
int32_t __kmpc_master(void*, int32_t) { return __kmpc_masked(nullptr, 0, 0); }
int32_t __kmpc_single(void*, int32_t) { return GOMP_single_start() ? 1 : 0; }
void __kmpc_end_masked(void*, int32_t) {}
void __kmpc_end_master(void*, int32_t) {}
void __kmpc_end_single(void*, int32_t) {}

// GCC's runtime broadcasts only from the first thread to arrive. So that one offers a place, in
// which the thread that ran the `single` block leaves its values.
void __kmpc_copyprivate(void*, int32_t, size_t, void* own, void (*copy)(void*, void*),
                        int32_t has_values) {
  void* place = nullptr;
  auto** shared = static_cast<void**>(GOMP_single_copy_start());
  if (shared == nullptr) GOMP_single_copy_end(static_cast<void*>(shared = &place));
  if (has_values != 0) *shared = own;
  GOMP_barrier();
  if (has_values == 0) copy(own, *shared);
  GOMP_barrier();
}

void __kmpc_critical(void*, int32_t, void** lock) { GOMP_critical_name_start(lock); }
void __kmpc_critical_with_hint(void*, int32_t, void** lock, uint32_t) {
  GOMP_critical_name_start(lock);
}
void __kmpc_end_critical(void*, int32_t, void** lock) { GOMP_critical_name_end(lock); }
void __kmpc_ordered(void*, int32_t) { GOMP_ordered_start(); }
void __kmpc_end_ordered(void*, int32_t) { GOMP_ordered_end(); }

// A reduction. The result 1 tells the calling thread to add its own share, under the lock taken
// here.
int32_t __kmpc_reduce_nowait(void*, int32_t, int32_t, size_t, void*, void*, void** lock) {
  GOMP_critical_name_start(lock);
  return 1;
}
int32_t __kmpc_reduce(void*, int32_t, int32_t, size_t, void*, void*, void** lock) {
  return __kmpc_reduce_nowait(nullptr, 0, 0, 0, nullptr, nullptr, lock);
}
void __kmpc_end_reduce_nowait(void*, int32_t, void** lock) { GOMP_critical_name_end(lock); }
void __kmpc_end_reduce(void*, int32_t, void** lock) {
  GOMP_critical_name_end(lock);
  GOMP_barrier();
}

void omp_init_nest_lock(NestedLock** lock) { *lock = new NestedLock; }
void omp_destroy_nest_lock(NestedLock** lock) { delete *lock; }
void omp_set_nest_lock(NestedLock** lock) {
  pthread_mutex_lock(&(*lock)->mutex);
  ++(*lock)->depth;
}
void omp_unset_nest_lock(NestedLock** lock) {
  --(*lock)->depth;
  pthread_mutex_unlock(&(*lock)->mutex);
}
int omp_test_nest_lock(NestedLock** lock) {
  return pthread_mutex_trylock(&(*lock)->mutex) == 0 ? ++(*lock)->depth : 0;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
