#include "src/jit/compiler/cores.h"

#include <malloc.h>

#include <chrono>

#include "src/jit/compiler/report.h"

namespace hotjit::compiler {
namespace {

// The caller does not say when its pool has room again.
constexpr std::chrono::milliseconds kAskAgainAfter{50};

}  // namespace

Cores::Turn::Turn(Cores& cores, size_t most) : cores_(cores) {
  std::unique_lock lock(cores.mutex_);
  while (true) {
    if (!cores.borrow_) throw BuildStopped();
    const size_t wanted = cores.in_use_ + most - 1;
    const size_t granted = 1 + (wanted == 0 ? 0 : cores.borrow_(wanted));
    if (granted > cores.in_use_) {
      count_ = granted - cores.in_use_;
      cores.in_use_ = granted;
      return;
    }
    ++cores.waiting_;
    cores.freed_.wait_for(lock, kAskAgainAfter);
    --cores.waiting_;
  }
}

Cores::Turn::~Turn() {
  const std::lock_guard lock(cores_.mutex_);
  // Each thread has a heap of its own, so the next could not use what this one has freed.
  if (cores_.waiting_ > 0) malloc_trim(0);
  const bool had_borrowed = cores_.in_use_ > 1;
  cores_.in_use_ -= count_;
  if (had_borrowed && cores_.borrow_) cores_.borrow_(cores_.in_use_ == 0 ? 0 : cores_.in_use_ - 1);
  cores_.freed_.notify_one();
}

void Cores::EndJob() {
  const std::lock_guard lock(mutex_);
  borrow_ = nullptr;
  freed_.notify_all();
}

}  // namespace hotjit::compiler
