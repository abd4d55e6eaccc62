#include "src/jit/plan.h"

#include <stdexcept>
#include <utility>

#include "src/jit/client/limits.h"
#include "src/support/environment.h"

namespace hotjit {
namespace {

Plan PlanBy(Rules rules, const CompileOptions& options) {
  return PlanFor(MakeRequest(options, rules), options);
}

std::optional<Plan> TryToPlanBy(Rules rules, const CompileOptions& options) {
  try {
    return PlanBy(rules, options);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

Plan PlanFor(Request request, const CompileOptions& options) {
  Toolchain toolchain = ToolchainFor(request, options);
  if (std::string packages = PackageDirectoryOf(request); !packages.empty()) {
    toolchain.environment.roots[kPackagesRoot] = std::move(packages);
  }
  return {options, std::move(request), std::move(toolchain),
          SwitchVariable("HOTJIT_NO_COMPILE", false)};
}

Plan MakePlan(const CompileOptions& options) {
  CheckSourceSize(options);
  try {
    return PlanBy(Rules::kCurrent, options);
  } catch (const CompileError& refusal) {
    if (options.dialect.stands_in) throw;
    std::optional<Plan> earlier = TryToPlanBy(Rules::kFirstRelease, options);
    if (!earlier || earlier->can_build()) throw;
    earlier->refusal = refusal;
    return std::move(*earlier);
  }
}

Toolchain ToolchainFor(const Request& request, const CompileOptions& options) {
  Toolchain toolchain = FindToolchain(request.backend, options.package_directories);
  const std::vector<std::string>& package_headers = request.dialect.include_paths;
  for (size_t i = 0; i < package_headers.size(); ++i) {
    toolchain.environment.roots["$DIALECT" + std::to_string(i)] = package_headers[i];
  }
  return toolchain;
}

cache::Query MakeQuery(const Plan& plan, std::string key) {
  const std::string& name = plan.options.name;
  cache::Query query;
  query.key = std::move(key);
  query.environment = plan.toolchain.environment;
  query.can_build = plan.can_build();
  query.uses_remote = !plan.request.switches.lazy_kernels;
  query.label = name.empty() ? "the same module" : "'" + name + "'";
  query.while_waiting = plan.options.check_interrupt;
  return query;
}

}  // namespace hotjit
