#ifndef HOTJIT_JIT_COMPILER_THREADS_H_
#define HOTJIT_JIT_COMPILER_THREADS_H_

#include <llvm/Support/thread.h>

#include <future>
#include <optional>
#include <utility>

namespace hotjit::compiler {

// Compilers recurse deeply, and a thread's default stack follows the user's ulimit.
inline constexpr std::optional<unsigned> kCompilerStackSize = 64 << 20;

// Runs `work` on a new thread. Nothing waits for it but the future's get(), so `work` must own what
// it uses.
template <class Work>
auto RunInBackground(Work work) {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  llvm::thread(kCompilerStackSize, std::move(task)).detach();
  return result;
}

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_THREADS_H_
