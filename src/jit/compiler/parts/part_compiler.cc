#include "src/jit/compiler/parts/part_compiler.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/linker.h"
#include "src/jit/compiler/device/instantiations.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/headers/recipe.h"
#include "src/jit/compiler/lazy/lazy_source.h"
#include "src/jit/compiler/lazy/pruning.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The vendor's compiler would build each kernel in the text, whether it is registered or not.
Slice WithoutKernels(Slice slice, const std::set<std::string>& names) {
  if (names.empty() || slice.obstacle) return slice;
  const auto wanted = llvm::seq(slice.entities.size());
  for (const std::string& name : names)
    slice.entities.push_back({.address = "", .clang_symbol = "", .is_kernel = true, .name = name});
  return Prune(slice, OutlineOf(slice), {wanted.begin(), wanted.end()});
}

// Nothing, if the unit has no kernel or device variable that host code can reach, and no other
// unit can call its device functions.
std::optional<DeviceHalf> SplitOffDeviceHalf(TranslationUnit& unit,
                                             std::shared_ptr<DevicePass> early_pass,
                                             const std::set<std::string>& removed_kernels) {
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
    Slice slice = WithoutKernels(SliceForDevice(unit, half.entities, rules), removed_kernels);
    if (is_relocatable) slice.main += WriteExplicitInstantiations(unit);
    half.slice = std::make_shared<Slice>(std::move(slice));
  }
  return half;
}

// Headers, parse and slice, which fill in the exports of the part. `start`, if it is given, gets
// each device half at once.
void ParseUnits(Session& session, Units& units, const PartPlan& plan, Part& part,
                llvm::function_ref<void(DeviceHalf)> start = nullptr) {
  Request& request = session.job.request;
  if (request.units[0].language == Language::kGpu) {
    CheckChoiceOfCompiler(session);
    const VendorCompiler& vendor = BackendOf(session.job).vendor_compiler;
    vendor.StartLoading(session.job.toolchain.gpu);
    request.targets = vendor.ExpandTargets(session.job);
  }
  std::vector<UnitSource> sources = PrepareSources(session);

  // Making a large prelude takes a gigabyte, which must not add to the memory of a parse.
  std::map<size_t, Headers> large;
  if (HasLargePrelude(request)) {
    for (const UnitSource& source : sources) large[source.index] = GetHeaders(session, source);
  }

  ExportTable& exports = part.exports;
  exports.tag = plan.tag;
  exports.dormant_error = plan.dormant_error;
  exports.wraps_any_declaration = plan.is_alone();
  if (plan.surroundings) exports.declarations_to_wrap = plan.surroundings->declarations_to_wrap;
  exports.declarations_to_wrap.insert(plan.instantiations.begin(), plan.instantiations.end());
  for (UnitSource& source : sources) {
    std::shared_ptr<DevicePass> early_pass = start ? StartLikelyFallback(session, source) : nullptr;
    Headers headers = large.empty() ? GetHeaders(session, source) : large[source.index];
    TranslationUnit& unit =
        units.emplace_back(session, std::move(source), std::move(headers), exports);
    session.report.StopOnErrors();
    if (!start) continue;
    std::set<std::string> removed_kernels;
    if (request.switches.is_variant) {
      const bool has_variant = plan.is_alone() || request.variant.unit == unit.unit().name();
      removed_kernels = Isolate(unit, exports, has_variant, part.isolation);
    }
    if (std::optional<DeviceHalf> half =
            SplitOffDeviceHalf(unit, std::move(early_pass), removed_kernels))
      start(std::move(*half));
  }
}

bool HoldsPointer(const llvm::Type* type) {
  return type->isPointerTy() || llvm::any_of(type->subtypes(), HoldsPointer);
}

// The names that start with two underscores are the GPU runtimes' and the compiler's.
bool HasLastingPointers(TranslationUnit& unit) {
  return llvm::any_of(unit.module().globals(), [](const llvm::GlobalVariable& variable) {
    return !variable.isConstant() && variable.hasInitializer() &&
           HoldsPointer(variable.getValueType()) &&
           !StartsWithAny(variable.getName(), {"__", "llvm."});
  });
}

// Each stage takes the values that earlier ones returned, and throws BuildStopped after an error.
void RunStages(Session& session, Units& units, const PartPlan& plan, Part& part) {
  // Device code compiles on other threads, beside all that follows.
  std::vector<PendingDeviceCode> pending;
  std::optional<DeviceHalf> lazy;
  ParseUnits(session, units, plan, part, [&](DeviceHalf half) {
    if (CanBeLazy(half)) {
      lazy = std::move(half);
    } else {
      pending.push_back(StartDeviceCode(session, std::move(half)));
    }
  });
  // A name that is missing need not wait for the rest.
  if (plan.is_alone()) FinishExports(session.job.request, part.exports, session.report);

  session.announce("compiling host code");
  part.has_lasting_pointers = llvm::any_of(units, HasLastingPointers);
  CorrectGpuCalls(units);
  part.calls = MakeCallGraph(units);
  part.context =
      plan.surroundings
          ? plan.surroundings->calls
          : ModuleCalls(session.job.request, {&part.calls}, plan.is_alone()).ContextOf(part.calls);
  part.streams = InstrumentGpuCalls(units, part.context);
  if (lazy) {
    part.lazy_sources = {MakeLazy(*lazy, units.front(), plan)};
    part.device_code = {Summarize({*lazy, BackendOf(session.job).vendor_compiler.name(), "", {}})};
  }
  part.host = EmitHostObjects(units);

  if (units.front().source().is_gpu()) session.announce("compiling device code");
  std::vector<CompiledHalf> device_code;
  device_code.reserve(pending.size());
  for (PendingDeviceCode& started : pending)
    device_code.push_back(FinishDeviceCode(session, std::move(started)));
  part.device_objects = LinkDeviceCode(session, device_code);
  for (const CompiledHalf& compiled : device_code) {
    if (!compiled.codes.empty()) part.device_code.push_back(Summarize(compiled));
  }

  part.generated_sources = std::move(session.generated_sources);
  if (!plan.dormant_error.empty()) {
    session.report.AddWarning({{},
                               "inline functions and methods that nothing asked for are left out, "
                               "because some do not build: " +
                                   plan.dormant_error});
  }
  part.log = session.report.log();
}

}  // namespace

void PartCompiler::Run(const PartPlan& plan,
                       llvm::function_ref<void(Session&, Units&, Part&)> stages) {
  module_.announce("parsing");
  for (Shortcuts allowed = {true, true};;) {
    last_.reset();
    last_ = std::make_unique<Attempt>(Session(plan.job, module_.announce, module_.cores));
    Session& session = last_->session;
    session.tag = plan.tag;
    session.shortcuts_allowed = allowed;
    const auto pass_on_failure = [&] {
      module_.must_end_process |= session.must_end_process;
      module_.report.Merge(session.report);
      module_.generated_sources = Renumber(std::move(session.generated_sources), plan);
    };
    try {
      stages(session, last_->units, last_->part);
      module_.must_end_process |= session.must_end_process;
      Append(module_.reused, session.reused);
      return;
    } catch (const BuildStopped&) {
      const std::optional<Shortcuts> fewer = FewerShortcuts(session);
      if (!fewer) {
        pass_on_failure();
        throw;
      }
      allowed = *fewer;
    } catch (const std::exception&) {
      pass_on_failure();
      throw;
    }
  }
}

Part PartCompiler::Compile(const PartPlan& plan) {
  const Report report_before = module_.report;
  try {
    Run(plan,
        [&](Session& session, Units& units, Part& part) { RunStages(session, units, plan, part); });
    return std::move(last_->part);
  } catch (const BuildStopped&) {
    if (!MayBlameDormantCode(last_->part, module_)) throw;
  }
  PartPlan without = plan;
  without.dormant_error = module_.report.FirstErrorWithPlace();
  module_.report = report_before;
  module_.generated_sources.clear();
  return Compile(without);
}

const Units& PartCompiler::Parse(const PartPlan& plan) {
  Run(plan,
      [&](Session& session, Units& units, Part& part) { ParseUnits(session, units, plan, part); });
  return last_->units;
}

CompiledHalf PartCompiler::CompileDeviceCode(const PartPlan& plan) {
  CompiledHalf compiled = {};
  Run(plan, [&](Session& session, Units& units, Part& part) {
    ParseUnits(session, units, plan, part, [&](DeviceHalf half) {
      compiled = FinishDeviceCode(session, StartDeviceCode(session, std::move(half)));
    });
  });
  return compiled;
}

bool MayBlameDormantCode(const Part& part, const Session& failed) {
  // A variant must see all that its module's functions reach, to know which variables they share.
  return part.exports.wakes_dormant_code && failed.report.has_errors() &&
         !failed.must_end_process && !failed.job.request.switches.is_variant;
}

std::vector<NamedText> Renumber(std::vector<NamedText> generated_sources, const PartPlan& plan) {
  // A part of several units is the module's first.
  for (NamedText& source : generated_sources) {
    if (source.name.starts_with("unit0."))
      source.name.replace(std::strlen("unit"), 1, std::to_string(plan.first_unit));
    if (source.name.starts_with("device.unit0."))
      source.name.replace(std::strlen("device.unit"), 1, std::to_string(plan.first_unit));
  }
  return generated_sources;
}

}  // namespace hotjit::compiler
