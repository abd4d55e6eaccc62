#ifndef HOTJIT_JIT_BATCH_DISPATCH_H_
#define HOTJIT_JIT_BATCH_DISPATCH_H_

#include <string>
#include <variant>

#include "src/jit/module_source.h"

namespace hotjit {

// The caller's half of a build on another machine.
class Dispatch {
 public:
  // The worker lacked some of the user's files, so only a build here can give the answer.
  struct NeedsLocalBuild {
    std::string reason;
  };

  explicit Dispatch(ModuleSource& source) : source_(source) {}

  // A path that hotjit cannot redirect would mean something else on a worker, and nothing would
  // tell.
  std::optional<NeedsLocalBuild> FindObstacle() const;
  std::string WriteOrder();
  // Checks the worker's answer, and puts its entry into the cache. Throws CompileError for a build
  // that failed, and for a worker that is not to be trusted.
  std::variant<cache::StoredEntry, NeedsLocalBuild> Receive(const std::string& answer);

 private:
  ModuleSource& source_;
  bool has_sent_every_file_ = false;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_BATCH_DISPATCH_H_
