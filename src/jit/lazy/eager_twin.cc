#include "src/jit/lazy/eager_twin.h"

#include "src/jit/artifact.h"
#include "src/jit/client/serialization.h"
#include "src/support/environment.h"

namespace hotjit {

struct EagerOrder {
  Request request;
  std::vector<std::string> package_directories;
};
HOTJIT_FIELDS(EagerOrder, request, package_directories)

namespace {

bool IsCached(const Plan& plan) {
  return cache::Get(MakeQuery(plan, KeyOf(plan.request)), cache::OnMiss::kReturn)
      .module.has_value();
}

// A bundle also carries entries whose description this version cannot read.
std::string ReadEagerOrder(std::string_view entry) {
  try {
    return Deserialize<Description>(cache::PartsOf(entry).description).eager_order;
  } catch (const nlohmann::json::exception&) {
    return "";
  }
}

}  // namespace

void ChooseLaziness(Plan& plan) {
  const CompileOptions& options = plan.options;
  Request& request = plan.request;
  if (request.units[0].language != Language::kGpu ||
      !(SwitchVariable("HOTJIT_LAZY_KERNELS", false) || options.lazy_kernels))
    return;
  const bool is_saved = !options.build_directory.empty() || options.dialect.is_saved;
  if (is_saved || request.backend != Backend::kCuda || request.switches.relocatable ||
      plan.refusal || IsCached(plan))
    return;
  request.switches.lazy_kernels = true;
  if (!plan.can_build()) request.switches.lazy_kernels = IsCached(plan);
}

std::string WriteEagerOrder(const Plan& plan) {
  EagerOrder order = {plan.request, plan.options.package_directories};
  order.request.switches.lazy_kernels = false;
  return Serialize(order);
}

std::optional<BuildInfo> BuildEagerTwin(std::string_view entry) {
  const std::optional<cache::Manifest> manifest = cache::ParseManifest(entry);
  if (!manifest) return std::nullopt;
  const std::string written = ReadEagerOrder(entry);
  if (written.empty()) return std::nullopt;
  const auto refuse = [](const std::string& reason) {
    return CompileError("cannot compile the lazy kernels: " + reason);
  };
  // Another compiler's order may not even be readable.
  if (manifest->inputs.tools.at("compiler") !=
      FindToolchain(Backend::kNone, {}).environment.tools["compiler"])
    throw refuse("another version of hotjit built it");
  auto order = Deserialize<EagerOrder>(written);
  CompileOptions options;
  options.name = manifest->name;
  options.package_directories = std::move(order.package_directories);
  const Plan plan = PlanFor(std::move(order.request), options);
  if (const auto change = cache::FindChange(manifest->inputs, plan.toolchain.environment))
    throw refuse(change->reason);
  cache::Module module = GetOrBuild(plan, MakeQuery(plan, KeyOf(plan.request))).module;
  BuildInfo info = Unpack(module, options).info;
  return Finish(std::move(info), std::move(module), {}, options, {});
}

}  // namespace hotjit
