#include "src/jit/compiler/parts/module_parts.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "src/jit/compiler/link/library_excerpts.h"
#include "src/jit/compiler/step_cache.h"

namespace hotjit::compiler {
namespace {

StepCache CacheOf(const Job& job) { return {job.cache_directory, job.toolchain.environment}; }

size_t SizeOf(const PartPlan& plan) {
  size_t size = 0;
  for (const Unit& unit : plan.job.request.units) {
    for (const NamedText& part : unit.parts) size += part.text.size();
  }
  return size;
}

}  // namespace

ModuleParts::ModuleParts(Session& session, PartCompiler& compiler)
    : session_(session),
      compiler_(compiler),
      plans_(PlanParts(session.job)),
      parts_(plans_.size()) {}

void ModuleParts::Adopt(size_t index, const cache::Entry& entry) {
  parts_[index] = DecodePart(entry.payload);
  session_.recorder.Include(entry.manifest.inputs);
  if (plans_[index].is_ours()) return;
  for (const Unit& unit : plans_[index].job.request.units) session_.reused.push_back(unit.name());
}

std::vector<size_t> ModuleParts::FindMissing() {
  std::vector<size_t> missing;
  for (const auto [index, plan] : llvm::enumerate(plans_)) {
    if (plan.is_alone() || plan.is_ours()) continue;
    if (const std::optional<cache::Entry> entry = CacheOf(session_.job).Find(plan.Key())) {
      Adopt(index, *entry);
    } else {
      missing.push_back(index);
    }
  }
  // The slowest should not be last. But a C++ source goes second, so that its prelude is made
  // while the GPU sources' is.
  const auto is_gpu = [&](size_t index) {
    return plans_[index].job.request.units[0].language == Language::kGpu;
  };
  std::ranges::stable_sort(missing, std::greater(), [&](size_t index) {
    return std::pair(is_gpu(index), SizeOf(plans_[index]));
  });
  const auto cpp = std::ranges::find_if_not(missing, is_gpu);
  if (cpp != missing.begin() && cpp != missing.end())
    std::rotate(missing.begin() + 1, cpp, cpp + 1);
  return missing;
}

void ModuleParts::Obtain(size_t index) {
  const PartPlan& plan = plans_.at(index);
  // The module's own entry serves for such a part.
  if (plan.is_alone()) {
    parts_[index] = compiler_.Compile(plan);
    session_.recorder = std::move(compiler_.recorder());
    return;
  }
  StepCache steps = CacheOf(session_.job);
  const std::string key = plan.Key();
  if (const std::optional<cache::Entry> entry = steps.FindOrLock(key, plan.Name()))
    return Adopt(index, *entry);
  const Part& part = parts_[index].emplace(compiler_.Compile(plan));
  cache::Inputs inputs = compiler_.recorder().Finish();
  session_.recorder.Include(inputs);
  steps.Put({{key, "unit", plan.Name(), 0, 0, std::move(inputs)}, EncodePart(part), "", ""});
}

std::vector<const Part*> ModuleParts::All() const {
  std::vector<const Part*> all;
  all.reserve(parts_.size());
  for (const std::optional<Part>& part : parts_) all.push_back(&part.value());
  return all;
}

std::vector<const Part*> ModuleParts::ObtainAll() {
  for (size_t i = 0; i < plans_.size(); ++i) {
    if (!parts_[i]) Obtain(i);
  }
  const Request& request = session_.job.request;
  if (!plans_[0].is_alone()) {
    const std::vector<const Part*> guessed = All();
    const auto graphs = llvm::map_to_vector(guessed, [](const Part* part) { return &part->calls; });
    const auto tables =
        llvm::map_to_vector(guessed, [](const Part* part) { return &part->exports; });
    const ModuleCalls calls(request, graphs, /*is_whole=*/true);
    const std::vector<std::set<std::string>> declarations =
        ChooseDeclarations(request, MergeExports(request, tables, session_.report), tables);
    for (const auto [index, part] : llvm::enumerate(guessed)) {
      CallContext context = calls.ContextOf(part->calls);
      // Only a drop-in's fence asks for the stream.
      if (request.is_native() || (!part->streams.needs_fence && context.foreign.empty()))
        context.can_learn_stream = part->context.can_learn_stream;
      if (plans_[index].is_ours() || (context == part->context && declarations[index].empty()))
        continue;
      plans_[index].surroundings = {std::move(context), declarations[index]};
      // Only the first build tells what an edit has left alone.
      const llvm::SaveAndRestore keep(session_.reused);
      Obtain(index);
    }
  }
  for (const auto [plan, part] : llvm::zip_equal(plans_, All())) {
    if (!llvm::StringRef(session_.report.log()).contains(part->log))
      session_.report.AddToLog(part->log);
    llvm::append_range(session_.generated_sources, Renumber(part->generated_sources, plan));
  }
  return All();
}

bool ModuleParts::LeaveOutDormantCode() {
  const auto is_suspect = [&](const auto& part) { return MayBlameDormantCode(*part, session_); };
  if (!std::ranges::all_of(parts_, &std::optional<Part>::has_value) ||
      llvm::none_of(parts_, is_suspect))
    return false;
  for (auto [plan, part] : llvm::zip_equal(plans_, parts_)) {
    if (is_suspect(part)) plan.dormant_error = session_.report.FirstErrorWithPlace();
    plan.surroundings.reset();
    part.reset();
  }
  return true;
}

void ModuleParts::FindUses(UndefinedSymbols& symbols) {
  for (const auto [plan, part] : llvm::zip_equal(plans_, All())) {
    llvm::StringSet<> needed;
    for (const std::string& object : part->host.objects) AddUndefinedSymbols(object, needed);
    const auto may_know = [&](const auto& symbol) {
      return symbol.second.file.empty() && needed.contains(symbol.first);
    };
    if (llvm::any_of(symbols, may_know)) FindUsesIn(compiler_.Parse(plan), symbols);
  }
}

}  // namespace hotjit::compiler
