#include "python/src/gil.h"

#include <unistd.h>

#include <atomic>
#include <memory>
#include <utility>

namespace hotjit::python {
namespace {

// This thread's state, while it has let go of the GIL in a WithoutGil.
thread_local PyThreadState* suspended = nullptr;

void Resume(PyThreadState* state) {
  SleepIfUnwound([&] { PyEval_RestoreThread(state); });
}

struct Postponed {
  void* owner;
  void (*release)(void*);
  Postponed* next;
};

std::atomic<Postponed*> postponed = nullptr;

}  // namespace

void SleepForever() {
  while (true) pause();
}

WithoutGil::WithoutGil()
    : state_(PyEval_SaveThread()), outer_state_(std::exchange(suspended, state_)) {}

WithoutGil::~WithoutGil() {
  suspended = outer_state_;
  Resume(state_);
}

WithGil::WithGil() {
  // PyGILState_Ensure crashes once Python has shut down. Resume is safe then: it never returns,
  // except on the thread that is doing the shutdown.
  if (suspended != nullptr && Py_IsInitialized() == 0) {
    Resume(suspended);
    PyEval_SaveThread();
  }
  SleepIfUnwound([&] { state_ = PyGILState_Ensure(); });
  outer_state_ = std::exchange(suspended, nullptr);
}

WithGil::~WithGil() {
  suspended = outer_state_;
  PyGILState_Release(state_);
}

void ReleaseWithGil(void* owner, void (*release)(void*)) {
  if (Py_IsInitialized() == 0) return;
  if (PyGILState_GetThisThreadState() != nullptr) {
    const WithGil gil;
    return release(owner);
  }
  auto* item = new Postponed{owner, release, postponed.load()};
  while (!postponed.compare_exchange_weak(item->next, item)) {
  }
  Py_AddPendingCall(
      [](void*) {
        FinishPostponedReleases();
        return 0;
      },
      nullptr);
}

void FinishPostponedReleases() {
  if (postponed.load(std::memory_order_relaxed) == nullptr) return;
  for (std::unique_ptr<Postponed> item(postponed.exchange(nullptr)); item; item.reset(item->next)) {
    item->release(item->owner);
  }
}

}  // namespace hotjit::python
