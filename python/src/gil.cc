#include "python/src/gil.h"

#include <unistd.h>

#include <atomic>
#include <memory>

namespace hotjit::python {
namespace {

[[noreturn]] void SleepForever() {
  while (true) pause();
}

struct Postponed {
  void* owner;
  void (*release)(void*);
  Postponed* next;
};

std::atomic<Postponed*> postponed = nullptr;

}  // namespace

WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    SleepForever();
  }
}

WithGil::WithGil() {
  try {
    state_ = PyGILState_Ensure();
  } catch (...) {
    SleepForever();
  }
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
