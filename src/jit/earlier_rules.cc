#include "src/jit/earlier_rules.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "src/jit/module_log.h"
#include "src/support/log.h"

namespace hotjit {
namespace {

bool AsksForTheSame(Request earlier, const Request& current) {
  earlier.rules = current.rules;
  // Both features were always on. Only their macros are new.
  earlier.switches.relaxed_constexpr = current.switches.relaxed_constexpr;
  earlier.switches.extended_lambda = current.switches.extended_lambda;
  // Whether a source's own #include was served by a precompiled header changes only the build time.
  for (size_t i = 0; i < std::min(earlier.units.size(), current.units.size()); ++i) {
    earlier.units[i].has_implicit_headers = current.units[i].has_implicit_headers;
  }
  return KeyOf(earlier) == KeyOf(current);
}

}  // namespace

std::optional<cache::Answer> FindByEarlierRules(const Plan& plan, const cache::Query& query) {
  Request earlier;
  try {
    earlier = MakeRequest(plan.options, Rules::kFirstRelease);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  cache::Query earlier_query = query;
  earlier_query.key = KeyOf(earlier);
  cache::Answer answer = cache::Get(earlier_query, cache::OnMiss::kReturn);
  if (answer.module && (plan.refusal || !AsksForTheSame(std::move(earlier), plan.request))) {
    Warn("the module " + LabelOf(plan.options, query.key) +
         " was built by an earlier hotjit, which read its flags, targets or variables "
         "otherwise. Build it again to get what they mean now.");
  }
  return answer;
}

}  // namespace hotjit
