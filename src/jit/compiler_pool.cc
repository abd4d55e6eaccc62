#include "src/jit/compiler_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <list>
#include <mutex>

#include "src/jit/compiler_process.h"

namespace hotjit {
namespace {

size_t UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct Pool {
  std::mutex mutex;
  std::condition_variable freed;
  std::list<CompilerProcess> idle;
  std::list<CompilerProcess> busy;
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

// One process, taken from the pool. It is ended on destruction, unless it was marked for reuse.
class Lease {
 public:
  Lease(const Toolchain& toolchain, const std::function<void()>& check_interrupt) {
    std::unique_lock lock(pool_.mutex);
    while (pool_.busy.size() >= UsableCores()) {
      pool_.freed.wait_for(lock, std::chrono::milliseconds(20));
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
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::lock_guard lock(pool_.mutex);
    if (reuse_) {
      pool_.idle.splice(pool_.idle.begin(), pool_.busy, process_);
    } else {
      pool_.busy.erase(process_);
    }
    pool_.freed.notify_one();
  }

  CompilerProcess& process() const { return *process_; }
  bool is_new() const { return is_new_; }
  void MarkForReuse() { reuse_ = true; }

 private:
  Pool& pool_ = *ThePool();
  std::list<CompilerProcess>::iterator process_;
  bool is_new_ = false;
  bool reuse_ = false;
};

}  // namespace

Reply RunCompiler(const Job& job, const std::function<void()>& check_interrupt) {
  while (true) {
    Lease lease(job.toolchain, check_interrupt);
    if (std::optional<Reply> reply = lease.process().Run(job, check_interrupt)) {
      if (!reply->is_last) lease.MarkForReuse();
      return std::move(*reply);
    }
    // An old process may have ended while it was idle. A new one has no such excuse.
    if (lease.is_new()) throw CompileError(lease.process().DescribeDeath());
  }
}

}  // namespace hotjit
