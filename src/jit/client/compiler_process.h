#ifndef HOTJIT_JIT_CLIENT_COMPILER_PROCESS_H_
#define HOTJIT_JIT_CLIENT_COMPILER_PROCESS_H_

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>

#include "cache/kept_descriptor.h"
#include "src/jit/client/progress.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

// A child that runs one job at a time. It ends with this object, with this process, or when idle.
class CompilerProcess {
 public:
  explicit CompilerProcess(const Toolchain& toolchain);
  CompilerProcess(const CompilerProcess&) = delete;
  CompilerProcess& operator=(const CompilerProcess&) = delete;
  ~CompilerProcess();

  // False if the process has loaded another version of one of these tools, since it cannot unload
  // it, or if it is stopped, cut off or has grown too large.
  bool CanServe(const Toolchain& toolchain) const;

  // Returns nothing if the process had ended before it took the job, and throws CompileError if it
  // dies during it or passes a limit.
  std::optional<Reply> Run(const Job& job, BuildProgress& progress,
                           const std::function<void()>& check_interrupt,
                           const std::function<size_t(size_t wanted)>& lend_cores);
  // Waits for a process that has closed its socket, and says how it ended.
  std::string DescribeDeath();

  // For a forked child, which must neither use nor end its parent's compiler.
  void Disown();

 private:
  // Passes on the lines that it has printed for the user, such as whom it is waiting for.
  void RelayNotices();

  pid_t pid_ = 0;
  cache::KeptDescriptor socket_;
  cache::KeptDescriptor output_;  // what it prints
  off_t relayed_ = 0;
  std::map<std::string, std::string> tools_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_CLIENT_COMPILER_PROCESS_H_
