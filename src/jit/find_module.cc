#include "src/jit/find_module.h"

#include <utility>

#include "src/jit/client/compiler_pool.h"
#include "src/jit/earlier_rules.h"
#include "src/jit/loading/load_check.h"
#include "src/jit/loading/moved_libraries.h"
#include "src/jit/nearest_entry.h"

namespace hotjit {
namespace {

void Explain(const Plan& plan, const cache::Query& query, cache::Miss& miss) {
  std::string more = plan.why_not_prebuilt;
  if (more.empty() && miss.cause == cache::kNotCached) more = CompareWithNearest(plan, query.key);
  if (!more.empty()) miss.reason += "; " + more;
}

}  // namespace

cache::Answer FindModule(const Plan& plan, cache::Query& query, cache::OnMiss on_miss) {
  YieldToNestedBuild();
  cache::Answer answer = plan.refusal ? cache::Answer() : cache::Get(query, on_miss);
  if (answer.module) {
    try {
      FollowPackages(*answer.module, plan);
      return answer;
    } catch (const LoadError& error) {
      Reject(*answer.module, error.what(), query);
    }
    return FindModule(plan, query, on_miss);
  }

  if (auto earlier = plan.can_build() ? std::nullopt : FindByEarlierRules(plan, query)) {
    if (earlier->module) return std::move(*earlier);
    // That an old entry is stale tells the user more than that there is no new one.
    if (answer.miss.reason == cache::kNotCached) answer.miss = std::move(earlier->miss);
  }
  if (plan.refusal) throw CompileError(*plan.refusal);
  Explain(plan, query, answer.miss);
  if (plan.can_build() || (on_miss == cache::OnMiss::kReturn && !plan.is_compiling_forbidden))
    return answer;
  cache::CountMiss(query, answer.miss);
  const std::string missed = "the module missed: " + answer.miss.reason;
  if (plan.is_compiling_forbidden) throw CompileError("HOTJIT_NO_COMPILE is set, and " + missed);
  const bool says_more = answer.miss.reason != cache::kNotCached;
  throw CompileError(plan.toolchain.missing +
                     (says_more ? "\nA build is needed because " + missed : ""));
}

cache::Answer FindLoadableModule(const Plan& plan, cache::Query& query, cache::OnMiss on_miss) {
  while (true) {
    cache::Answer answer = FindModule(plan, query, on_miss);
    const auto obstacle =
        answer.module ? FindObstacleToLoading(*answer.module, plan) : std::nullopt;
    if (!obstacle) return answer;
    Reject(*answer.module, *obstacle, query);
  }
}

void Reject(const cache::Module& module, const std::string& obstacle, cache::Query& query) {
  query.rejected[module.original.empty() ? module.path : module.original] = {
      "cannot run here", "this machine cannot run the cached entry: " + obstacle};
}

}  // namespace hotjit
