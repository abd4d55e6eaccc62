#include "src/jit/dispatch.h"

#include "src/jit/build_directory.h"
#include "src/jit/order.h"

namespace hotjit {
namespace {

// As Clang, hiprtc and NVRTC put it. The file may be a system header that only the caller has.
bool ReportsMissingFile(const Reply& failure) {
  return failure.error.find("file not found") != std::string::npos ||
         failure.error.find("open source file") != std::string::npos;
}

}  // namespace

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
