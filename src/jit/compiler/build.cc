#include "src/jit/compiler/build.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>
#include <unistd.h>

#include <filesystem>

#include "cache/entry.h"
#include "cache/store.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/gcc/tuning_flags.h"
#include "src/jit/compiler/host/cpu_features.h"
#include "src/jit/compiler/lazy/lazy_source.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/link/linker.h"
#include "src/jit/compiler/parts/module_parts.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

using Parts = std::vector<const Part*>;

std::vector<std::string> TargetsOf(const Job& job) {
  if (llvm::none_of(job.request.targets, IsTargetGroup)) return job.request.targets;
  const VendorCompiler& vendor = BackendOf(job).vendor_compiler;
  vendor.StartLoading(job.toolchain.gpu);
  return vendor.ExpandTargets(job);
}

void DescribeGpuUse(const Job& job, const Parts& parts, const ModuleCalls& calls,
                    Interface& interface) {
  const Request& request = job.request;
  bool needs_fence = request.is_native() && interface.has_foreign_code;
  for (const Part* part : parts) {
    interface.reads_stream_table |= part->streams.reads_stream_table;
    needs_fence |= part->streams.needs_fence;
  }
  if (request.backend == Backend::kNone) return;
  interface.gpu_runtime = std::filesystem::path(job.toolchain.gpu.runtime_library).filename();
  interface.targets = TargetsOf(job);
  for (Binding& binding : interface.bindings)
    binding.may_launch = calls.CanReachLaunch(NodeOfExternal(binding.wrapper));
  if (request.follow_stream)
    interface.stream_mode = needs_fence ? StreamMode::kFence : StreamMode::kRedirect;
}

std::vector<std::string> ObjectsOf(Session& session, const Parts& parts) {
  std::vector<std::string> objects;
  std::set<std::string_view> support;
  for (const Part* part : parts) {
    Append(objects, part->host.objects);
    support.insert(part->host.support_objects.begin(), part->host.support_objects.end());
  }
  for (const std::string_view object : support) {
    // Another linker would keep it all, and so need libraries that the source does not.
    objects.push_back(session.job.request.dialect.stands_in
                          ? KeepWhatIsUsed(session, object, objects)
                          : std::string(object));
  }
  for (const Part* part : parts) Append(objects, part->device_objects);
  return objects;
}

// For a variant, this also takes the parts that it does not need out of the list.
Interface DescribeExports(const Request& request, Parts& parts, Report& report) {
  const auto tables = llvm::map_to_vector(parts, [](const Part* part) { return &part->exports; });
  ExportTable merged = MergeExports(request, tables, report);
  if (!request.switches.is_variant) return FinishExports(request, std::move(merged), report);
  const auto isolations =
      llvm::map_to_vector(parts, [](const Part* part) { return &part->isolation; });
  const auto alone = std::ranges::find_if(
      parts, [](const Part* part) { return part->isolation.is_self_contained; });
  if (alone == parts.end()) return DescribeVariant(request, merged, merged, isolations, report);
  parts = {*alone};
  return DescribeVariant(request, merged, parts[0]->exports, isolations, report);
}

// Throws BuildStopped after an error.
Description LinkModule(Session& session, ModuleParts& module) {
  ReportDroppedFlags(session.job.request, session.report);
  Parts parts = module.ObtainAll();
  const Request& request = session.job.request;
  Report& report = session.report;
  session.announce("linking");

  Description description;
  description.interface = DescribeExports(request, parts, report);
  const auto graphs = llvm::map_to_vector(parts, [](const Part* part) { return &part->calls; });
  const ModuleCalls calls(request, graphs, /*is_whole=*/true);
  std::vector<DeviceSummary> device_code;
  for (const Part* part : parts) {
    for (const VectorCall& call : part->host.vector_calls) {
      if (!calls.Defines(NodeOfExternal(call.callee))) report.Fail({call.place, call.error});
    }
    llvm::append_range(device_code, part->device_code);
    llvm::append_range(description.lazy_sources, part->lazy_sources);
  }
  CheckIndependence(device_code, report);

  const LinkedLibrary library =
      LinkLibrary(session, ObjectsOf(session, parts),
                  [&](UndefinedSymbols& symbols) { module.FindUses(symbols); });
  description.interface.has_foreign_code = library.dependencies.has_foreign_code;
  description.extra_libraries = library.dependencies.extra_libraries;
  description.user_libraries = library.dependencies.user_libraries;
  description.cpu_features = ListCpuFeatures(session);
  description.interface.lacks_lasting_pointers =
      std::ranges::none_of(parts, &Part::has_lasting_pointers);
  DescribeGpuUse(session.job, parts, calls, description.interface);
  DescribeDeviceCode(device_code, library.bytes, description);
  llvm::append_range(session.generated_sources, ListPtx(device_code));
  return description;
}

Description LinkLeavingOutWhatFails(Session& session, ModuleParts& module) {
  const Report report_before = session.report;
  try {
    return LinkModule(session, module);
  } catch (const BuildStopped&) {
    if (!module.LeaveOutDormantCode()) throw;
  }
  session.report = report_before;
  session.generated_sources.clear();
  // Only the first build tells what an edit has left alone.
  const llvm::SaveAndRestore keep(session.reused);
  return LinkModule(session, module);
}

void DoTask(Session& session, PartCompiler& compiler, Reply& reply) {
  const Job& job = session.job;
  if (job.task == Task::kKernel) {
    reply.late_code = CompileLate(session, compiler);
    return;
  }
  if (const Library* package = LibraryOfDialect(job.request))
    package->RequireHeaders(job.request, session.report);
  ModuleParts module(session, compiler);
  if (job.task == Task::kPart) return module.Obtain(job.index);
  if (job.task == Task::kModuleUnlessPartsMiss) {
    reply.missing_parts = module.FindMissing();
    if (reply.missing_parts.size() > 1) return;
    reply.missing_parts.clear();
  }
  reply.description = LinkLeavingOutWhatFails(session, module);
  reply.inputs = cache::Encode(session.recorder.Finish());
}

}  // namespace

void Build(Session& session, llvm::function_ref<void(Reply)> answer) {
  session.announce("parsing");
  // Flags that hotjit does not know may hold relative paths.
  if (chdir(session.job.working_directory.c_str()) != 0) std::ignore = chdir("/");
  PartCompiler compiler(session);
  Reply reply;
  try {
    DoTask(session, compiler, reply);
  } catch (const BuildStopped&) {  // NOLINT(bugprone-empty-catch): the report has the reason
  } catch (const cache::WriteError& error) {
    reply.cache_write_errno = error.code().value();
    session.report.AddError({{}, error.what()});
  } catch (const std::exception& error) {
    session.report.AddError({{}, error.what()});
  }
  std::ignore = chdir("/");
  reply.is_last = session.must_end_process;
  reply.generated_sources = std::move(session.generated_sources);
  reply.reused = std::move(session.reused);
  session.report.MoveInto(reply);
  answer(std::move(reply));
}

}  // namespace hotjit::compiler
