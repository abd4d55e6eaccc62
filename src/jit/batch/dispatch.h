// The caller's half of a build on another machine.
#ifndef HOTJIT_JIT_BATCH_DISPATCH_H_
#define HOTJIT_JIT_BATCH_DISPATCH_H_

#include <optional>
#include <string>
#include <variant>

#include "src/jit/plan.h"

namespace hotjit {

// A worker would lack some of the user's files, so only a build here can give the answer.
struct NeedsLocalBuild {
  std::string reason;
};

// Finds a flag that may hold a path. hotjit could not point it into the worker's copy of the files,
// so it would silently mean something else there.
std::optional<NeedsLocalBuild> FindObstacleToSending(const Request& request);

// What the caller remembers of an order until the answer comes.
struct Receipt {
  cache::Miss miss;
  bool has_sent_every_file = false;
};

struct Dispatch {
  std::string order;  // for JitModule::FillOrder
  Receipt receipt;
};

Dispatch WriteOrder(const Plan& plan, const cache::Query& query, cache::Miss miss);

// Checks the entry in a worker's answer against this machine's files and tools, and then puts it
// into the cache. Throws CompileError if the build failed, or the worker has another toolchain.
std::variant<cache::Module, NeedsLocalBuild> CheckAndStoreDelivery(const Plan& plan,
                                                                   const cache::Query& query,
                                                                   const Receipt& receipt,
                                                                   const std::string& answer);

}  // namespace hotjit

#endif  // HOTJIT_JIT_BATCH_DISPATCH_H_
