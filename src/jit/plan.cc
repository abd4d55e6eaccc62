#include "src/jit/plan.h"

#include <array>
#include <stdexcept>
#include <utility>

#include "src/jit/client/limits.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

bool HoldsCccl(const std::string& folder) {
  return std::ranges::any_of(
      std::array{"/cub/version.cuh", "/thrust/version.h", "/cuda/std/version"},
      [&](const char* header) { return cache::StampOf(folder + header).has_value(); });
}

Plan PlanBy(Rules rules, const CompileOptions& options) {
  return PlanFor(MakeRequest(options, rules), options);
}

// A project may bring its own release of the toolkit's libraries. Those are written for NVRTC and
// are not to be sliced, so they count as the toolkit's, ahead of its own.
void AdoptToolkitLibraries(const Request& request, GpuToolkit& toolkit) {
  std::vector<std::string>& folders = toolkit.include_directories;
  size_t adopted = 0;
  for (const std::string& flag : request.gpu_host_flags.search_paths) {
    const std::string folder = DirectoryOfSearchPath(flag);
    if (StartsWithAny(flag, {"-I", "-isystem"}) && HoldsCccl(folder) && !HoldsGpuToolkit(folder) &&
        std::ranges::count(folders, folder) == 0)
      folders.insert(folders.begin() + static_cast<ptrdiff_t>(adopted++), folder);
  }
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

Plan MakePlan(const CompileOptions& options, std::string why_not_prebuilt) {
  CheckSourceSize(options);
  try {
    Plan plan = PlanBy(Rules::kCurrent, options);
    plan.why_not_prebuilt = std::move(why_not_prebuilt);
    return plan;
  } catch (const CompileError& refusal) {
    if (!why_not_prebuilt.empty())
      throw CompileError(refusal.what() + ("\nA build is needed because " + why_not_prebuilt));
    if (options.dialect.stands_in) throw;
    std::optional<Plan> earlier = TryToPlanBy(Rules::kFirstRelease, options);
    if (!earlier || earlier->can_build()) throw;
    earlier->refusal = refusal;
    return std::move(*earlier);
  }
}

Toolchain ToolchainFor(const Request& request, const CompileOptions& options) {
  Toolchain toolchain = FindToolchain(request.backend, options.package_directories);
  if (request.backend == Backend::kCuda && !toolchain.gpu.root.empty())
    AdoptToolkitLibraries(request, toolchain.gpu);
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
