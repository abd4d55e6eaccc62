#include "src/jit/batch/dispatch.h"

#include <algorithm>

#include "src/jit/batch/order.h"
#include "src/jit/build_directory.h"
#include "src/jit/request/flags/flags.h"

namespace hotjit {
namespace {

// As Clang, hiprtc, NVRTC and the assembler put it. It may be a header that only the caller has.
bool ReportsMissingFile(const Reply& failure) {
  for (const char* words : {"file not found", "open source file", "Could not find inc"}) {
    if (failure.error.find(words) != std::string::npos) return true;
  }
  return false;
}

}  // namespace

std::optional<NeedsLocalBuild> FindObstacleToSending(const Request& request) {
  const auto may_hold_path = [](const std::string& flag) {
    return MayHoldPath(flag) || flag.starts_with("--config");
  };
  for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    if (const auto flag = std::ranges::find_if(flags->code, may_hold_path);
        flag != flags->code.end()) {
      return NeedsLocalBuild{"the flag '" + *flag + "' may hold a path"};
    }
  }
  if (request.relative_paths.empty()) return std::nullopt;
  return NeedsLocalBuild{"a flag for the linker names '" + request.relative_paths[0] + "'"};
}

Dispatch WriteOrder(const Plan& plan, const cache::Query& query, cache::Miss miss) {
  Job job;
  job.request = plan.request;
  job.toolchain.environment = plan.toolchain.environment;
  const auto& tools = job.toolchain.environment.tools;
  UserFiles files = CollectUserFiles(job);
  const Order order = {
      query.key,      plan.options.name,     tools.contains("compiler") ? tools.at("compiler") : "",
      Serialize(job), std::move(files.tree), std::move(files.moved_paths)};
  return {Encode(order), {std::move(miss), files.is_certain}};
}

std::variant<cache::Module, NeedsLocalBuild> CheckAndStoreDelivery(const Plan& plan,
                                                                   const cache::Query& query,
                                                                   const Receipt& receipt,
                                                                   const std::string& answer) {
  const Delivery delivery = DecodeDelivery(answer);
  if (!delivery.obstacle.empty()) throw CompileError(delivery.worker + " " + delivery.obstacle);
  if (!delivery.failure.empty()) {
    auto failure = Deserialize<Reply>(delivery.failure);
    if ((!receipt.has_sent_every_file || ReportsMissingFile(failure)) &&
        plan.toolchain.missing.empty()) {
      return NeedsLocalBuild{failure.error.substr(0, failure.error.find('\n'))};
    }
    WriteBuildDirectory(plan.options, failure.generated_sources);
    throw CompileError(failure.error, std::move(failure.diagnostics),
                       std::move(failure.description.log));
  }
  const std::optional<cache::Manifest> manifest = cache::ParseManifest(delivery.entry);
  if (!manifest || manifest->key != query.key || manifest->kind != "module") {
    throw CompileError(delivery.worker + " sent something other than the module that was ordered");
  }
  const auto check_here = [&](const cache::Inputs& inputs) {
    return cache::CheckForeignInputs(inputs, query.environment, query.can_build);
  };
  const cache::ForeignCheck check = check_here(manifest->inputs);
  if (!check.change) {
    return cache::PutForeign(query, delivery.entry, *manifest, check,
                             delivery.was_compiled ? std::optional(receipt.miss) : std::nullopt);
  }
  if (const auto change = check_here(cache::ToolchainPartOf(manifest->inputs)).change) {
    throw CompileError(delivery.worker + " has another toolchain; seen from here, " +
                       change->reason);
  }
  return NeedsLocalBuild{check.change->reason};
}

}  // namespace hotjit
