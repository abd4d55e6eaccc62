#ifndef HOTJIT_JIT_COMPILER_CORES_H_
#define HOTJIT_JIT_COMPILER_CORES_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>

namespace hotjit::compiler {

// The cores that one job's device compilers may use. It has one, and borrows others from its
// caller's pool. Any thread may use this.
class Cores {
 public:
  // Is told how many are wanted beside the first, and returns how many of those are granted.
  using Borrow = std::function<size_t(size_t)>;

  class Turn {
   public:
    // Waits for one core, and takes up to `most`. Throws BuildStopped if the job has ended.
    Turn(Cores& cores, size_t most);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

    size_t count() const { return count_; }

   private:
    Cores& cores_;
    size_t count_ = 0;
  };

  explicit Cores(Borrow borrow = [](size_t) { return 0; }) : borrow_(std::move(borrow)) {}

  // The caller is asked nothing after this.
  void EndJob();

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  Borrow borrow_;  // empty once the job has ended
  size_t in_use_ = 0;
  size_t waiting_ = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_CORES_H_
