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

std::optional<Dispatch::NeedsLocalBuild> Dispatch::FindObstacle() const {
  const Request& request = source_.job().request;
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

std::string Dispatch::WriteOrder() {
  Job job;
  job.request = source_.job().request;
  job.toolchain.environment = source_.toolchain().environment;
  const auto& tools = job.toolchain.environment.tools;
  UserFiles files = CollectUserFiles(job);
  has_sent_every_file_ = files.is_certain;
  return Encode(Order{source_.key(), source_.options().name,
                      tools.contains("compiler") ? tools.at("compiler") : "", Serialize(job),
                      std::move(files.tree), std::move(files.moved_paths)});
}

std::variant<cache::StoredEntry, Dispatch::NeedsLocalBuild> Dispatch::Receive(
    const std::string& answer) {
  const Delivery delivery = DecodeDelivery(answer);
  if (!delivery.obstacle.empty()) throw CompileError(delivery.worker + " " + delivery.obstacle);
  if (!delivery.failure.empty()) {
    auto failure = Deserialize<Reply>(delivery.failure);
    if ((!has_sent_every_file_ || ReportsMissingFile(failure)) &&
        source_.toolchain().missing.empty()) {
      return NeedsLocalBuild{failure.error.substr(0, failure.error.find('\n'))};
    }
    WriteBuildDirectory(source_.options(), failure.generated_sources);
    throw CompileError(failure.error, std::move(failure.diagnostics),
                       std::move(failure.description.log));
  }
  const std::optional<cache::Manifest> manifest = cache::ParseManifest(delivery.entry);
  if (!manifest || manifest->key != source_.key() || manifest->kind != "module") {
    throw CompileError(delivery.worker + " sent something other than the module that was ordered");
  }
  const Verdict verdict = source_.Judge(manifest->inputs);
  if (!verdict.change) {
    return source_.Receive(delivery.entry, *manifest, verdict, delivery.was_compiled);
  }
  if (const auto change = source_.Judge(ToolchainPartOf(manifest->inputs)).change) {
    throw CompileError(delivery.worker + " has another toolchain; seen from here, " +
                       change->reason);
  }
  return NeedsLocalBuild{verdict.change->reason};
}

}  // namespace hotjit
