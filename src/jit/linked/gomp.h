// Clang turns OpenMP's directives into calls of LLVM's runtime (__kmpc_*), and torch runs on GCC's
// (GOMP_*). With a second runtime, torch would know neither the number of a module's threads nor
// that it is inside a parallel region. So for torch's modules, gomp_*.cc implement LLVM's functions
// by calling GCC's. LLVM's functions start with a source location and a thread number, which are
// unused here and left unnamed.
#ifndef HOTJIT_JIT_LINKED_GOMP_H_
#define HOTJIT_JIT_LINKED_GOMP_H_

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags);
void GOMP_barrier();
bool GOMP_single_start();
void* GOMP_single_copy_start();
void GOMP_single_copy_end(void* data);
void GOMP_critical_name_start(void** lock);
void GOMP_critical_name_end(void** lock);
void GOMP_ordered_start();
void GOMP_ordered_end();
void GOMP_loop_end_nowait();
void GOMP_task(void (*body)(void*), void* data, void (*copy)(void*, void*), long size,
               long alignment, bool may_defer, unsigned flags, void** dependences, int priority,
               void* detach);
void GOMP_taskwait();
void GOMP_taskyield();
void GOMP_taskgroup_start();
void GOMP_taskgroup_end();

int omp_get_num_threads();
int omp_get_thread_num();
}
// NOLINTEND(readability-identifier-naming)

#endif  // HOTJIT_JIT_LINKED_GOMP_H_
