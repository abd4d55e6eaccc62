#ifndef HOTJIT_JIT_FIND_MODULE_H_
#define HOTJIT_JIT_FIND_MODULE_H_

#include "src/jit/plan.h"

namespace hotjit {

// cache::Get, which on a machine that cannot build also looks for an earlier release's entry.
//
// It throws CompileError for a miss that nobody may build. With OnMiss::kClaim, that is any miss
// that this machine cannot build. With kReturn, the caller may still send it to another machine.
cache::Answer FindModule(const Plan& plan, cache::Query& query, cache::OnMiss on_miss);

// Likewise, for a caller that will not try the entry. It rejects those that would not load.
cache::Answer FindLoadableModule(const Plan& plan, cache::Query& query, cache::OnMiss on_miss);

// Makes the next lookup pass over an entry that this machine cannot load.
void Reject(const cache::Module& module, const std::string& obstacle, cache::Query& query);

}  // namespace hotjit

#endif  // HOTJIT_JIT_FIND_MODULE_H_
