#include "src/jit/compiler/build.h"

#include <llvm/Demangle/Demangle.h>
#include <unistd.h>

#include <filesystem>

#include "cache/entry.h"
#include "src/jit/compiler/gpu/call_sites.h"
#include "src/jit/compiler/gpu/foreign_work.h"
#include "src/jit/compiler/gpu/hip/last_error.h"
#include "src/jit/compiler/gpu/launch_checks.h"
#include "src/jit/compiler/gpu/stream_redirect.h"
#include "src/jit/compiler/stage.h"

namespace hotjit::compiler {

Reply Build::Run() {
  try {
    // Flags that we do not know may hold relative paths.
    if (chdir(session_.job.working_directory.c_str()) != 0) std::ignore = chdir("/");
    Compile();
    reply_.inputs = cache::Encode(session_.recorder.Finish());
  } catch (const BuildStopped&) {  // NOLINT(bugprone-empty-catch): the report says why
  } catch (const std::exception& error) {
    session_.report.AddError({{}, error.what()});
  }
  std::ignore = chdir("/");
  reply_.is_last = session_.must_end_process;
  CollectGeneratedSources();
  session_.report.MoveInto(reply_);
  return std::move(reply_);
}

void Build::Compile() {
  const Request& request = session_.job.request;
  const bool has_gpu_code = request.units[0].language == Language::kGpu;
  if (has_gpu_code) {
    DeviceHalf::CheckChoiceOfCompiler(session_);
    GpuBackend::Of(session_.job).ExpandTargetGroups(session_.job);
  }
  for (const Unit& source : request.units) units_.emplace_back(session_, source).Configure();
  if (has_gpu_code && request.dialect.name == "torch") {
    // Each takes over a gigabyte to make, which should not come on top of the rest of a build.
    for (const TranslationUnit& unit : units_) {
      PrecompileIfMissing(session_.job, unit.unit(), unit.flags(), session_.report);
    }
  }
  if (has_gpu_code) DeviceHalf::WarmUp(session_.job);
  for (TranslationUnit& unit : units_) {
    unit.Parse();
    if (unit.unit().language == Language::kGpu) device_halves_.emplace_back(unit).Start();
  }
  FinishExports(request, std::move(session_.exports), reply_.description.interface,
                session_.report);
  session_.report.StopOnErrors();

  BeginStage("compiling host code");
  // All before any is optimised, which would remove functions that the others look for.
  if (request.backend != Backend::kNone) {
    for (TranslationUnit& unit : units_) ReadLastErrorByCallsOnly(unit);
    const std::set<std::string> launching = CheckLaunches(units_);
    for (Binding& binding : reply_.description.interface.bindings) {
      binding.may_launch = launching.contains(binding.wrapper);
    }
  }
  for (TranslationUnit& unit : units_) FollowStream(unit);
  for (TranslationUnit& unit : units_) PreserveHipError(unit);
  for (TranslationUnit& unit : units_) objects_.push_back(unit.EmitObject());
  for (const TranslationUnit& unit : units_) {
    const std::string& support = unit.prelude().support_object;
    if (!support.empty() && !llvm::is_contained(objects_, support)) objects_.push_back(support);
  }
  if (!device_halves_.empty()) BeginStage("compiling device code");
  for (DeviceHalf& half : device_halves_) {
    if (std::optional<std::string> object = half.Finish()) objects_.push_back(std::move(*object));
  }

  BeginStage("linking");
  const Link link = LinkLibrary(session_, objects_);
  if (!link.succeeded) ReportLinkErrors(link);
  Describe(link);
}

void Build::FollowStream(TranslationUnit& unit) {
  const Request& request = session_.job.request;
  for (const char* name : {"TVMFFIEnvGetCurrentStream", "HotjitSetStream", "dlsym"}) {
    if (unit.module().getFunction(name) != nullptr)
      reply_.description.interface.reads_stream_table = true;
  }
  if (request.backend == Backend::kNone || !request.follow_stream || unit.unit().is_ours()) return;
  const std::vector<const llvm::Function*> unredirected = RedirectDefaultStream(unit);
  needs_fence_ |= request.is_native() ? !unredirected.empty() || QueuesWorkOutOfReach(unit.module())
                                      : FenceForeignCalls(unit, unredirected, units_);
}

void Build::ReportLinkErrors(const Link& link) {
  for (const std::string& error : link.other_errors) session_.report.AddError({{}, error});
  for (const std::string& symbol : link.undefined_symbols) {
    Problem problem{{},
                    "undefined symbol '" + llvm::demangle(symbol) +
                        "': define it, or link its library with extra_ldflags"};
    for (const TranslationUnit& unit : units_) {
      if (problem.place.file.empty()) problem.place = unit.FindUseOf(symbol).value_or(Place());
    }
    session_.report.AddError(problem);
  }
  throw BuildStopped();
}

void Build::Describe(const Link& link) {
  const Job& job = session_.job;
  Description& description = reply_.description;
  description.extra_libraries = link.extra_libraries;
  description.user_libraries = link.user_libraries;
  Interface& interface = description.interface;
  interface.has_foreign_code = link.has_foreign_code;
  if (job.request.backend == Backend::kNone) return;

  interface.gpu_runtime = std::filesystem::path(job.toolchain.gpu.runtime_library).filename();
  interface.targets = job.request.targets;
  if (job.request.follow_stream) {
    const bool needs_fence = needs_fence_ || (job.request.is_native() && link.has_foreign_code);
    interface.stream_mode = needs_fence ? StreamMode::kFence : StreamMode::kRedirect;
  }
  for (const DeviceHalf& half : device_halves_) half.Describe(link.library, description);
}

void Build::CollectGeneratedSources() {
  std::vector<NamedText>& files = reply_.generated_sources;
  const auto name_for = [&](const TranslationUnit& unit) {
    std::string name = std::filesystem::path(unit.path()).filename();
    // Generated files must not replace the user's, if the build directory holds those too.
    if (unit.unit().path.empty()) return name;
    return "unit" + std::to_string(unit.index()) + "." + name;
  };
  for (const TranslationUnit& unit : units_) {
    files.push_back({name_for(unit), std::string(unit.user_text()) +
                                         "\n\n#line 1 \"<generated by hotjit>\"\n" +
                                         unit.generated_text()});
  }
  for (const DeviceHalf& half : device_halves_) {
    if (half.source() != nullptr)
      files.push_back({"device." + name_for(half.unit()), half.source()->main});
  }
}

}  // namespace hotjit::compiler
