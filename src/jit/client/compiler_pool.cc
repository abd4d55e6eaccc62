#include "src/jit/client/compiler_pool.h"

#include <pthread.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "cache/build_lock.h"
#include "src/jit/client/capacity.h"
#include "src/jit/client/compiler_process.h"
#include "src/jit/client/limits.h"
#include "src/jit/request/packages.h"
#include "src/support/environment.h"
#include "src/support/stopwatch.h"

namespace hotjit {
namespace {

std::optional<size_t> ConfiguredJobs() {
  const std::string text = EnvironmentVariable("HOTJIT_JOBS");
  if (text.empty()) return std::nullopt;
  uint16_t jobs = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, jobs).ptr == end && jobs > 0) return jobs;
  throw std::invalid_argument("HOTJIT_JOBS is '" + text + "'; expected a positive number");
}

struct Pool {
  std::mutex mutex;
  std::condition_variable freed;
  std::list<CompilerProcess> idle;
  std::list<CompilerProcess> busy;
  size_t yielded = 0;  // of the busy ones, those whose caller is in a nested build
  size_t lent = 0;     // places that busy ones fill with further threads
  size_t waiting = 0;  // callers that have no place yet
  // Measured when a build first has to share the machine, and kept until none is running. A later
  // measurement would count the memory of the running builds against them a second time.
  std::optional<Capacity> capacity;

  bool HasRoomFor(const Job& job) {
    const size_t taken = busy.size() - yielded + lent;
    if (const std::optional<size_t> jobs = ConfiguredJobs()) return taken < *jobs;
    if (taken == 0) return true;
    if (!capacity) capacity = Capacity::Measure();
    return taken < capacity->Builds(PackageOf(job.request.dialect).build_memory);
  }
};

Pool*& ThePool() {
  static Pool* pool = [] {
    // The child has none of its parent's threads, so it leaves their pool as it is and starts anew.
    const auto start_anew = [] {
      for (CompilerProcess& process : ThePool()->idle) process.Disown();
      for (CompilerProcess& process : ThePool()->busy) process.Disown();
      ThePool() = new Pool;
    };
    pthread_atfork([] { ThePool()->mutex.lock(); }, [] { ThePool()->mutex.unlock(); }, start_anew);
    std::atexit([] {
      const std::lock_guard lock(ThePool()->mutex);
      ThePool()->idle.clear();
    });
    return new Pool;
  }();
  return pool;
}

// Made as the library loads, since a fork could come while a thread is making it.
[[maybe_unused]] const void* const kMadeEarly = ThePool();

// One process, taken from the pool. It is ended on destruction, unless it was marked for reuse.
class Lease {
 public:
  Lease(const Job& job, const std::function<void()>& check_interrupt) {
    const Toolchain& toolchain = job.toolchain;
    std::unique_lock lock(pool_.mutex);
    while (!pool_.HasRoomFor(job)) {
      ++pool_.waiting;
      pool_.freed.wait_for(lock, std::chrono::milliseconds(20));
      --pool_.waiting;
      lock.unlock();
      if (check_interrupt) check_interrupt();
      lock.lock();
    }
    const auto warm = std::ranges::find_if(
        pool_.idle, [&](const CompilerProcess& process) { return process.CanServe(toolchain); });
    is_new_ = warm == pool_.idle.end();
    if (is_new_) {
      if (!pool_.idle.empty()) pool_.idle.pop_back();
      pool_.busy.emplace_front(toolchain);
    } else {
      pool_.busy.splice(pool_.busy.begin(), pool_.idle, warm);
    }
    process_ = pool_.busy.begin();
    of_this_thread = this;
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    of_this_thread = nullptr;
    const std::lock_guard lock(pool_.mutex);
    if (has_yielded_) --pool_.yielded;
    pool_.lent -= borrowed_;
    if (reuse_) {
      pool_.idle.splice(pool_.idle.begin(), pool_.busy, process_);
    } else {
      pool_.busy.erase(process_);
    }
    if (pool_.busy.empty()) pool_.capacity.reset();
    pool_.freed.notify_all();
  }

  // Returns how many places it now has beside its own. A thread counts as a process does, since
  // most of a build's memory is the device compiler's.
  size_t BorrowCores(const Job& job, size_t wanted) {
    const std::lock_guard lock(pool_.mutex);
    for (; borrowed_ > wanted; --borrowed_, --pool_.lent) pool_.freed.notify_one();
    while (borrowed_ < wanted && pool_.waiting == 0 && pool_.HasRoomFor(job)) {
      ++borrowed_;
      ++pool_.lent;
    }
    return borrowed_;
  }

  static void YieldThatOfThisThread() {
    Lease* lease = std::exchange(of_this_thread, nullptr);
    // A forked child has left its parent's pool.
    if (lease == nullptr || &lease->pool_ != ThePool()) return;
    const std::lock_guard lock(lease->pool_.mutex);
    lease->has_yielded_ = true;
    ++lease->pool_.yielded;
    lease->pool_.lent -= std::exchange(lease->borrowed_, 0);
  }

  CompilerProcess& process() const { return *process_; }
  bool is_new() const { return is_new_; }
  void MarkForReuse() { reuse_ = true; }

 private:
  static inline thread_local Lease* of_this_thread = nullptr;  // unless it has yielded

  Pool& pool_ = *ThePool();
  std::list<CompilerProcess>::iterator process_;
  bool is_new_ = false;
  bool reuse_ = false;
  bool has_yielded_ = false;
  size_t borrowed_ = 0;
};

}  // namespace

size_t MostParallelBuilds() {
  const std::optional<size_t> jobs = ConfiguredJobs();
  return jobs ? *jobs : std::max<size_t>(1, Capacity::Measure().cores);
}

void YieldToNestedBuild() {
  Lease::YieldThatOfThisThread();
  cache::BuildLock::ReleaseThatOfThisThread();
}

TimedReply RunCompiler(const Job& job, BuildProgress& progress,
                       const std::function<void()>& check_interrupt,
                       const std::function<bool()>& may_borrow) {
  for (bool is_short_of_memory = false;;) {
    Lease lease(job, check_interrupt);
    const Stopwatch stopwatch;
    bool has_borrowed = false;
    const auto lend_cores = [&](size_t wanted) {
      const bool lends = !is_short_of_memory && (!may_borrow || may_borrow());
      const size_t lent = lease.BorrowCores(job, lends ? wanted : 0);
      has_borrowed |= lent > 0;
      return lent;
    };
    std::optional<Reply> reply;
    try {
      reply = lease.process().Run(job, progress, check_interrupt, lend_cores);
    } catch (const OverMemoryLimit&) {
      if (!has_borrowed) throw;
      // One target at a time may fit. Those that were finished are in the cache.
      is_short_of_memory = true;
      continue;
    }
    if (reply) {
      if (!reply->is_last) lease.MarkForReuse();
      return {std::move(*reply), stopwatch.seconds()};
    }
    // A process from the pool may have ended while it was idle, so the job is tried again. If a new
    // process ends at once, the next would too.
    if (lease.is_new()) throw CompileError(lease.process().DescribeDeath());
  }
}

}  // namespace hotjit
