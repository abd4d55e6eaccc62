#include "src/jit/find_module.h"

#include <utility>

#include "src/jit/client/compiler_pool.h"
#include "src/jit/earlier_rules.h"

namespace hotjit {

cache::Answer FindModule(const Plan& plan, const cache::Query& query, cache::OnMiss on_miss) {
  YieldToNestedBuild();
  cache::Answer answer = plan.refusal ? cache::Answer() : cache::Get(query, on_miss);
  if (answer.module || plan.can_build()) return answer;

  if (std::optional<cache::Answer> earlier = FindByEarlierRules(plan, query)) {
    if (earlier->module) return std::move(*earlier);
    // That an old entry is stale tells the user more than that there is no new one.
    if (answer.miss.reason == cache::kNotCached) answer.miss = std::move(earlier->miss);
  }
  if (plan.refusal) throw CompileError(*plan.refusal);
  if (on_miss == cache::OnMiss::kReturn && !plan.is_compiling_forbidden) return answer;
  cache::CountMiss(query, answer.miss);
  throw CompileError(plan.is_compiling_forbidden
                         ? "HOTJIT_NO_COMPILE is set, and the module missed: " + answer.miss.reason
                         : plan.toolchain.missing);
}

}  // namespace hotjit
