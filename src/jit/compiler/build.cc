#include "src/jit/compiler/build.h"

#include <unistd.h>

#include <filesystem>

#include "cache/entry.h"
#include "cache/store.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/linker.h"
#include "src/jit/compiler/device/device_link.h"
#include "src/jit/compiler/device/device_stage.h"
#include "src/jit/compiler/device/instantiations.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/exports/exporter.h"
#include "src/jit/compiler/headers/recipe.h"
#include "src/jit/compiler/host/host_objects.h"
#include "src/jit/compiler/link/linker.h"
#include "src/jit/compiler/streams/instrument.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Nothing, if the unit has no kernel or device variable that host code can reach, and no other
// unit can call its device functions.
std::optional<DeviceHalf> SplitOffDeviceHalf(TranslationUnit& unit,
                                             std::shared_ptr<DevicePass> early_pass) {
  const Job& job = unit.session().job;
  if (!unit.source().is_gpu()) return std::nullopt;
  DeviceHalf half{&unit, DetachRegistration(unit), nullptr, std::move(early_pass)};
  const bool is_relocatable = job.request.switches.relocatable;
  if (is_relocatable) {
    BackendOf(job).linker->JoinProgram(unit);
  } else if (half.entities.empty()) {
    return std::nullopt;
  }
  if (TriesVendorCompiler(job.request)) {
    const SliceRules& rules = BackendOf(job).vendor_compiler.slice_rules();
    Slice slice = SliceForDevice(unit, half.entities, rules);
    if (is_relocatable) slice.main += WriteExplicitInstantiations(unit);
    half.slice = std::make_shared<Slice>(std::move(slice));
  }
  return half;
}

Description Describe(const Job& job, Interface interface, const StreamUse& streams,
                     const std::vector<CompiledHalf>& device_code, const LinkedLibrary& library) {
  const Request& request = job.request;
  interface.reads_stream_table = streams.reads_stream_table;
  interface.has_foreign_code = library.dependencies.has_foreign_code;
  if (request.backend != Backend::kNone) {
    interface.gpu_runtime = std::filesystem::path(job.toolchain.gpu.runtime_library).filename();
    interface.targets = request.targets;
    for (Binding& binding : interface.bindings)
      binding.may_launch = streams.launching.contains(binding.wrapper);
    const bool needs_fence =
        streams.needs_fence || (request.is_native() && interface.has_foreign_code);
    if (request.follow_stream)
      interface.stream_mode = needs_fence ? StreamMode::kFence : StreamMode::kRedirect;
  }
  Description description;
  description.interface = std::move(interface);
  description.extra_libraries = library.dependencies.extra_libraries;
  description.user_libraries = library.dependencies.user_libraries;
  DescribeDeviceCode(device_code, library.bytes, description);
  return description;
}

// Each stage takes the values that earlier ones returned, and throws BuildStopped after an error.
// The caller owns the parsed `units`, so that they are not freed before it has answered.
Description RunStages(Session& session, Units& units) {
  Request& request = session.job.request;
  const bool has_gpu_code = request.units[0].language == Language::kGpu;
  if (has_gpu_code) {
    CheckChoiceOfCompiler(session);
    const VendorCompiler& vendor = BackendOf(session.job).vendor_compiler;
    vendor.StartLoading(session.job.toolchain.gpu);
    request.targets = vendor.ExpandTargets(session.job);
  }
  std::vector<UnitSource> sources = PrepareSources(session);
  if (has_gpu_code) WarmUpVendorCompiler(session.job);

  // Making a large prelude takes a gigabyte, which must not add to the memory of a parse.
  std::map<size_t, Headers> large;
  if (HasLargePrelude(request)) {
    for (const UnitSource& source : sources) large[source.index] = GetHeaders(session, source);
  }

  // Headers, parse and slice. GPU sources come first, and their device code starts at once, so that
  // it compiles on other threads beside all that follows.
  ExportTable exports;
  std::vector<PendingDeviceCode> pending;
  for (UnitSource& source : sources) {
    std::shared_ptr<DevicePass> early_pass = StartLikelyFallback(session, source);
    Headers headers = large.empty() ? GetHeaders(session, source) : large[source.index];
    TranslationUnit& unit =
        units.emplace_back(session, std::move(source), std::move(headers), exports);
    session.report.StopOnErrors();
    if (std::optional<DeviceHalf> half = SplitOffDeviceHalf(unit, std::move(early_pass))) {
      pending.push_back(StartDeviceCode(session, std::move(*half)));
    }
  }
  Interface interface = FinishExports(request, std::move(exports), session.report);

  session.announce("compiling host code");
  const StreamUse streams = InstrumentGpuCalls(units);
  std::vector<std::string> objects = EmitHostObjects(units);

  if (has_gpu_code) session.announce("compiling device code");
  std::vector<CompiledHalf> device_code;
  device_code.reserve(pending.size());
  for (PendingDeviceCode& started : pending)
    device_code.push_back(FinishDeviceCode(session, std::move(started)));
  Append(objects, LinkDeviceCode(session, device_code));

  session.announce("linking");
  const LinkedLibrary library = LinkLibrary(session, objects, units);
  return Describe(session.job, std::move(interface), streams, device_code, library);
}

// Returns the shortcuts to try again with, if there are any.
std::optional<Shortcuts> Attempt(Session& session, Units& units, Reply& reply) {
  try {
    if (session.job.only_precompiles) {
      for (const UnitSource& source : PrepareSources(session)) GetHeaders(session, source);
      return std::nullopt;
    }
    reply.description = RunStages(session, units);
    reply.inputs = cache::Encode(session.recorder.Finish());
  } catch (const BuildStopped&) {
    return FewerShortcuts(session);
  } catch (const cache::WriteError& error) {
    reply.cache_write_errno = error.code().value();
    session.report.AddError({{}, error.what()});
  } catch (const std::exception& error) {
    session.report.AddError({{}, error.what()});
  }
  return std::nullopt;
}

}  // namespace

void Build(const Job& job, const Announce& announce, llvm::function_ref<void(Reply)> answer) {
  announce("parsing");
  // Flags that hotjit does not know may hold relative paths.
  if (chdir(job.working_directory.c_str()) != 0) std::ignore = chdir("/");
  for (std::optional<Shortcuts> allowed = Shortcuts{true, true}; allowed;) {
    Session session(job, announce);
    session.shortcuts_allowed = *allowed;
    Units units;
    Reply reply;
    allowed = Attempt(session, units, reply);
    if (allowed) continue;
    std::ignore = chdir("/");
    reply.is_last = session.must_end_process;
    reply.generated_sources = std::move(session.generated_sources);
    session.report.MoveInto(reply);
    answer(std::move(reply));
  }
}

}  // namespace hotjit::compiler
