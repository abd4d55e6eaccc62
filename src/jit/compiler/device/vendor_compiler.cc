#include "src/jit/compiler/device/vendor_compiler.h"

#include <llvm/ADT/StringExtras.h>

#include "src/jit/compiler/device/code_cache.h"
#include "src/jit/compiler/device/device_warnings.h"
#include "src/jit/compiler/device/log_places.h"
#include "src/jit/compiler/device/second_opinion.h"
#include "src/jit/compiler/slice/layout_checks.h"
#include "src/jit/compiler/threads.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

bool LooksLikeMacro(llvm::StringRef word) { return word.contains('_') && word.upper() == word; }

// The vendor's compiler was asked for the kernel by name, and so cannot say who wanted it.
void AddLaunch(const Slice& slice, Problem& error) {
  if (error.notes.empty()) return;
  const auto words_of = [](const std::string& text) { return Split(text, "&:<>,()[]=\" *"); };
  const std::vector<std::string> note = words_of(error.notes.back().text);
  const auto is_in_note = [&](const std::string& word) { return llvm::is_contained(note, word); };
  const SlicedEntity* best = nullptr;
  std::ptrdiff_t most = 0;
  for (const SlicedEntity& entity : slice.entities) {
    if (entity.first_use.file.empty() || !is_in_note(entity.name)) continue;
    // The two spell a kernel differently, so this counts the words that they share.
    const std::ptrdiff_t shared = llvm::count_if(words_of(entity.address), is_in_note);
    if (shared > std::exchange(most, std::max(most, shared))) best = &entity;
  }
  if (best != nullptr) error.notes.push_back({best->first_use, "host code uses that kernel here"});
}

// With fewer, threads cost more than they save.
constexpr size_t kKernelsPerThread = 2;
constexpr size_t kMostThreads = 16;

}  // namespace

VendorJob MakeVendorJob(const DeviceHalf& half, const DeviceTarget& target) {
  const Job& job = half.unit->session().job;
  std::vector<std::string> flags = job.request.device_flags;
  flags.emplace_back(half.slice->is_cpp20 ? "--std=c++20" : "--std=c++17");
  // The compiler's own headers define assert before the slice starts.
  if (!MacrosOfFlags(half.unit->source().flags.macros)["NDEBUG"].empty())
    flags.emplace_back("-DNDEBUG");
  return {job.toolchain, job.cache_directory, target, flags, half.unit->unit().name()};
}

std::future<DeviceCode> VendorCompiler::Start(const DeviceHalf& half,
                                              const DeviceTarget& target) const {
  const Session& session = half.unit->session();
  const Request& request = session.job.request;
  const auto is_other = [&](const std::string& name) {
    return name != target.name && name != target.arch;
  };
  return StartJob(MakeVendorJob(half, target), half.slice, session.cores,
                  !request.switches.relocatable && llvm::none_of(request.targets, is_other));
}

std::future<DeviceCode> VendorCompiler::StartJob(VendorJob job, std::shared_ptr<const Slice> slice,
                                                 std::shared_ptr<Cores> cores,
                                                 bool is_alone) const {
  const size_t kernels = std::ranges::count(slice->entities, true, &SlicedEntity::is_kernel);
  const size_t most =
      is_alone ? std::clamp<size_t>(kernels / kKernelsPerThread, 1, kMostThreads) : 1;
  return RunInBackground([=, this, job = std::move(job)]() mutable {
    return FindOrCompile(job, *slice, [&] {
      const Cores::Turn turn(*cores, most);
      job.threads = turn.count();
      return Compile(job, *slice);
    });
  });
}

// Clang may not have the warning that a flag has made an error, and must not get round the flag.
bool VendorCompiler::FailsOnlyForWarnings(const DeviceCode& code, const DeviceHalf& half) const {
  Report ignored;
  VendorJob job =
      MakeVendorJob(half, ResolveTarget(half.unit->session().job, code.target, ignored));
  const auto promotes = [](const std::string& flag) {
    return StartsWithAny(flag, {"--diag-error", "-Werror"});
  };
  return std::erase_if(job.flags, promotes) > 0 && Compile(job, *half.slice).succeeded;
}

std::optional<Problem> VendorCompiler::ReportErrors(const DeviceCode& code,
                                                    const DeviceHalf& half) const {
  Report& report = half.unit->session().report;
  const Request& request = half.unit->session().job.request;
  const Slice& slice = *half.slice;
  if (!code.succeeded) {
    std::vector<Problem> errors = ReadErrors(code, slice);
    if (errors.empty()) errors.push_back(DescribeFailure(code));
    const Problem& first = errors[0];
    const bool may_fall_back = request.device_compiler == "auto";
    if (may_fall_back && HasAnyPart(first.text, {kUnavailableFunction, kNeedsFallback}))
      return Problem{{half.unit->unit().parts[0].name, 1, 1, ""}, kNeedsFallback.str()};
    const SecondOpinion opinion(*half.unit, slice_rules().DeviceMacros(code.target));
    if (const std::optional<Problem>& call = opinion.host_call();
        call && (code.is_past_front_end || call->place.line == first.place.line))
      report.Fail(*call);
    // The slice is not at fault if the compiler's front end has accepted it.
    const bool is_certain = code.is_past_front_end || first.place.file.empty() ||
                            IsLayoutMismatch(first.text) || opinion.Confirms(first) ||
                            FailsOnlyForWarnings(code, half);
    if (!is_certain && may_fall_back) return first;
    // A slice gets its macros from the host pass, which may have gone without some headers.
    errors[0].missing = {NameAt(first.place), /*is_in_device_code=*/true};
    if (LooksLikeMacro(errors[0].missing.name)) errors[0].cause = Cause::kMayLackHeader;
    for (Problem& error : errors) {
      AddLaunch(slice, error);
      report.AddError(error);
    }
  } else if (request.switches.fatal_warnings) {
    for (Problem& warning : WarningsOfTheSource(ReadWarnings(code, slice), slice, *half.unit)) {
      warning.text += " [-Werror all-warnings]";
      report.AddError(warning);
    }
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler
