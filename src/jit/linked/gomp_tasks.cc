// Tasks. Clang fills in a block that the runtime allocates, and hands it back to be run.
#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "src/jit/linked/gomp.h"

namespace {

struct Task;
using Routine = int32_t (*)(int32_t thread, Task* task);

// The start of the block, as Clang lays it out. The task's private variables follow.
struct Task {
  char* shared;
  Routine routine;
  int32_t part;
  Routine destroy_privates;
};

// Our own record of a task. It lies in front of the block, in the same allocation.
struct alignas(64) Header {
  size_t size;  // of the block, with the addresses of the shared variables behind it
  int32_t flags;
  bool has_more_parts = false;
  Task* outer = nullptr;  // the task that this one interrupts
};

constexpr int32_t kIsFinal = 2;
constexpr int32_t kHasDestructors = 8;

thread_local Task* running = nullptr;

Header& HeaderOf(Task* task) { return reinterpret_cast<Header*>(task)[-1]; }

Task* Allocate(size_t size, int32_t flags) {
  void* memory = ::operator new(sizeof(Header) + size, std::align_val_t{alignof(Header)});
  return reinterpret_cast<Task*>(new (memory) Header{size, flags} + 1);
}

void Finish(Task* task) {
  if ((HeaderOf(task).flags & kHasDestructors) != 0) task->destroy_privates(0, task);
  ::operator delete(&HeaderOf(task), std::align_val_t{alignof(Header)});
}

// An untied task runs in parts, each of which submits the task again.
void RunRemainingParts(Task* task) {
  while (std::exchange(HeaderOf(task).has_more_parts, false)) task->routine(0, task);
}

void Run(void* address) {
  Task* task = *static_cast<Task**>(address);
  Task* outer = std::exchange(running, task);
  HeaderOf(task).has_more_parts = true;
  RunRemainingParts(task);
  running = outer;
  Finish(task);
}

void Submit(Task* task, bool may_defer) {
  constexpr unsigned kGompFinal = 2;
  GOMP_task(Run, static_cast<void*>(&task), nullptr, sizeof(void*), alignof(void*), may_defer,
            (HeaderOf(task).flags & kIsFinal) != 0 ? kGompFinal : 0, nullptr, 0, nullptr);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {

Task* __kmpc_omp_task_alloc(void*, int32_t, int32_t flags, size_t size, size_t shared_size,
                            Routine routine) {
  size = (size + alignof(void*) - 1) / alignof(void*) * alignof(void*);
  Task* task = Allocate(size + shared_size, flags);
  *task = {reinterpret_cast<char*>(task) + size, routine, 0, nullptr};
  return task;
}

int32_t __kmpc_omp_task(void*, int32_t, Task* task) {
  if (task == running) {
    HeaderOf(task).has_more_parts = true;
  } else {
    Submit(task, /*may_defer=*/true);
  }
  return 0;
}

// A task with dependences is run immediately. Such tasks then run in the order of their creation,
// which satisfies every dependence.
int32_t __kmpc_omp_task_with_deps(void*, int32_t, Task* task, int32_t, void*, int32_t, void*) {
  Submit(task, /*may_defer=*/false);
  return 0;
}
void __kmpc_omp_taskwait_deps_51(void*, int32_t, int32_t, void*, int32_t, void*, int32_t) {}

// For a task whose `if` clause is false. The caller runs its first part between these two.
void __kmpc_omp_task_begin_if0(void*, int32_t, Task* task) {
  HeaderOf(task).outer = std::exchange(running, task);
}
void __kmpc_omp_task_complete_if0(void*, int32_t, Task* task) {
  RunRemainingParts(task);
  running = HeaderOf(task).outer;
  Finish(task);
}

int32_t __kmpc_omp_taskwait(void*, int32_t) {
  GOMP_taskwait();
  return 0;
}
int32_t __kmpc_omp_taskyield(void*, int32_t, int) {
  GOMP_taskyield();
  return 0;
}
void __kmpc_taskgroup(void*, int32_t) { GOMP_taskgroup_start(); }
void __kmpc_end_taskgroup(void*, int32_t) { GOMP_taskgroup_end(); }

// Makes copies of `pattern`, each with its own share of the bounds, which lie inside the block.
void __kmpc_taskloop(void*, int32_t, Task* pattern, int32_t may_defer, uint64_t* lower,
                     uint64_t* upper, int64_t, int32_t, int32_t clause, uint64_t value,
                     void (*copy_privates)(Task*, Task*, int32_t)) {
  constexpr int32_t kGrainSize = 1;
  constexpr int32_t kTaskCount = 2;
  const uint64_t count = std::max<int64_t>(static_cast<int64_t>(*upper - *lower + 1), 0);
  uint64_t tasks = clause == kTaskCount ? value : omp_get_num_threads();
  if (clause == kGrainSize) tasks = count / std::max<uint64_t>(value, 1);
  tasks = std::min(std::max<uint64_t>(tasks, 1), count);
  for (uint64_t i = 0, next = *lower; i < tasks; ++i) {
    Task* task = Allocate(HeaderOf(pattern).size, HeaderOf(pattern).flags);
    std::memcpy(task, pattern, HeaderOf(pattern).size);
    const ptrdiff_t shift = reinterpret_cast<char*>(task) - reinterpret_cast<char*>(pattern);
    const auto in_copy = [&](uint64_t* bound) {
      return reinterpret_cast<uint64_t*>(reinterpret_cast<char*>(bound) + shift);
    };
    task->shared += shift;
    *in_copy(lower) = next;
    next += count / tasks + (i < count % tasks ? 1 : 0);
    *in_copy(upper) = next - 1;
    if (copy_privates != nullptr) copy_privates(task, pattern, i + 1 == tasks ? 1 : 0);
    Submit(task, may_defer != 0);
  }
  Finish(pattern);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
