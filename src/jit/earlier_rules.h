// Keeps the bundles of an earlier release usable on a machine that cannot build. See Rules.
#ifndef HOTJIT_JIT_EARLIER_RULES_H_
#define HOTJIT_JIT_EARLIER_RULES_H_

#include <optional>

#include "src/jit/plan.h"

namespace hotjit {

// Looks under the key that the first release gave the plan's options, and warns if what it finds
// was built from another reading of them. Returns nothing if that release would have refused them.
std::optional<cache::Answer> FindByEarlierRules(const Plan& plan, const cache::Query& query);

}  // namespace hotjit

#endif  // HOTJIT_JIT_EARLIER_RULES_H_
