#include "src/jit/compiler/device/code_cache.h"

#include <llvm/ADT/STLExtras.h>

#include <numeric>

#include "cache/digest.h"
#include "src/jit/client/serialization.h"
#include "src/jit/compiler/slice/fingerprint.h"
#include "src/jit/compiler/step_cache.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

DeviceCode Decode(const cache::Entry& entry) {
  auto code = Deserialize<DeviceCode>(entry.payload);
  code.was_cached = true;
  return code;
}

void Keep(const StepCache& steps, const std::string& key, const std::string& name,
          const DeviceCode& code) {
  try {
    if (code.succeeded) steps.Put({{key, "device code", name, 0, 0, {}}, Serialize(code), "", ""});
  } catch (const cache::WriteError&) {  // NOLINT(bugprone-empty-catch): the build can do without
  }
}

// The entities' indices by address. An entry lists symbols in that order, which no host edit
// changes.
std::vector<size_t> SortEntities(const Slice& slice) {
  std::vector<size_t> order(slice.entities.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t index) { return slice.entities[index].address; });
  return order;
}

bool KeepsLines(const std::string& flag) {
  return HasAnyPart(flag, {"line-info", "lineinfo", "debug"}) || flag.starts_with("-g");
}

}  // namespace

DeviceCode FindOrCompile(const VendorJob& job, const Slice& slice,
                         llvm::function_ref<DeviceCode()> make) {
  const std::vector<size_t> order = SortEntities(slice);
  cache::KeyBuilder common;
  common.Add("device code", {job.target.name, job.target.arch})
      .Add("flags", job.flags)
      .Add("lines", job.target.wants_lines ? "1" : "0")
      .Add("folders", job.toolchain.gpu.include_directories)
      .Add("toolkit", slice.head.toolkit_digest);
  for (const size_t index : order) common.Add("entity", slice.entities[index].address);
  const Fingerprint fingerprint = FingerprintOf(slice);
  const std::string exact_key =
      cache::KeyBuilder(common).Add("places", fingerprint.places).Finish();
  const std::string loose_key = job.target.wants_lines || llvm::any_of(job.flags, KeepsLines)
                                    ? exact_key
                                    : common.Add("code", fingerprint.code).Finish();

  const std::string name = job.source_name + ": " + job.target.name;
  StepCache steps(job.cache_directory, job.toolchain.environment);
  std::optional<cache::Entry> entry = steps.FindOrLock(loose_key, name);
  if (!entry) entry = steps.Find(exact_key);
  if (entry) {
    DeviceCode code = Decode(*entry);
    const std::vector<std::string> sorted = code.symbols;
    for (const auto [index, symbol] : llvm::zip_equal(order, sorted)) code.symbols[index] = symbol;
    return code;
  }
  DeviceCode code = make();
  if (!code.succeeded) return code;
  DeviceCode kept = code;
  for (const auto [index, symbol] : llvm::zip_equal(order, kept.symbols))
    symbol = code.symbols[index];
  const bool names_a_place =
      llvm::any_of(llvm::make_first_range(slice.originals),
                   [&](const auto& file) { return HasAnyPart(code.log, {file}); });
  Keep(steps, names_a_place ? exact_key : loose_key, name, kept);
  return code;
}

DeviceCode FindOrAssemble(const Job& job, const std::string& target,
                          const std::vector<std::string>& inputs,
                          llvm::function_ref<DeviceCode()> make) {
  const std::string key = cache::KeyBuilder()
                              .Add("assembled", target)
                              .Add("flags", job.request.device_flags)
                              .Add("inputs", inputs)
                              .Finish();
  const std::string name = job.request.units.at(0).name() + ": " + target;
  StepCache steps(job.cache_directory, job.toolchain.environment);
  if (const std::optional<cache::Entry> entry = steps.FindOrLock(key, name)) return Decode(*entry);
  DeviceCode code = make();
  Keep(steps, key, name, code);
  return code;
}

}  // namespace hotjit::compiler
