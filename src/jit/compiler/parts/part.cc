#include "src/jit/compiler/parts/part.h"

#include "cache/digest.h"
#include "src/jit/client/protocol_fields.h"
#include "src/jit/request/native_cpu.h"
#include "src/support/text.h"

namespace hotjit::compiler {

namespace {

constexpr size_t kTagDigits = 12;

// So that an edit to another part's flags, or to the link's, leaves this one's key alone.
void Narrow(Request& request, bool is_alone) {
  const Unit& unit = request.units[0];
  if (!is_alone) request.link_flags.clear();
  // So that the other files compile once for all of a module's instantiations.
  if (!request.variant.unit.empty() &&
      std::ranges::count(request.units, request.variant.unit, &Unit::name) == 0) {
    request.variant.name.clear();
    request.variant.unit.clear();
  }
  request.implied = {};
  request.dialect.epilogue.clear();
  request.dialect.is_saved = false;
  if (unit.language == Language::kGpu) {
    request.cpp_flags = {};
    return;
  }
  request.gpu_host_flags = {};
  request.device_flags.clear();
  request.device_compiler.clear();
  request.virtual_archs.clear();
  request.optional_targets.clear();
  request.switches = {.lazy_kernels = request.switches.lazy_kernels,
                      .is_variant = request.switches.is_variant};
  // A drop-in's checks name the targets.
  if (request.is_native() || unit.is_ours()) request.targets.clear();
  if (!unit.is_ours()) return;
  request.cpp_flags = {};
  request.functions.clear();
  request.relative_paths.clear();
}

}  // namespace

std::string PartPlan::Name() const {
  std::vector<std::string> names;
  names.reserve(job.request.units.size());
  for (const Unit& unit : job.request.units) names.push_back(unit.name());
  return Join(names, "+");
}

std::string PartPlan::Key() const {
  return cache::KeyBuilder()
      .Add("part", Serialize(job.request))
      .Add("tag", tag)
      .Add("instantiations", instantiations)
      .Add("dormant error", dormant_error)
      .Add("surroundings", surroundings ? Serialize(*surroundings) : "")
      .Add("toolkit", job.toolchain.gpu.include_directories)
      .Add("cpu", {DescribeCpuIfNative(job.request.cpp_flags),
                   DescribeCpuIfNative(job.request.gpu_host_flags)})
      .Finish();
}

std::vector<PartPlan> PlanParts(const Job& job) {
  Job without_units = job;
  without_units.request.units.clear();
  std::vector<PartPlan> plans;
  for (const auto [index, unit] : llvm::enumerate(job.request.units)) {
    const bool joins_program =
        index > 0 && unit.language == Language::kGpu && job.request.switches.relocatable;
    if (!joins_program) plans.push_back({without_units, "", index});
    plans.back().job.request.units.push_back(unit);
  }
  llvm::copy_if(job.request.functions, std::back_inserter(plans[0].instantiations),
                HasTemplateArguments);
  const bool has_several = llvm::count_if(plans, std::not_fn(&PartPlan::is_ours)) > 1;
  std::map<std::string, int> repeats;
  for (PartPlan& plan : plans) {
    if (!job.request.dialect.stands_in) Narrow(plan.job.request, !has_several && !plan.is_ours());
    if (!has_several && !plan.is_ours()) continue;
    // Not its index, so that a new file does not change the others' code.
    const std::string name = plan.Name();
    const std::string hash = cache::Digest::OfJoined({name, std::to_string(repeats[name]++)}).Hex();
    plan.tag = hash.substr(0, kTagDigits) + "_";
  }
  return plans;
}

std::string EncodePart(const Part& part) { return Serialize(part); }
Part DecodePart(std::string_view bytes) { return Deserialize<Part>(bytes); }

}  // namespace hotjit::compiler
