#include "src/jit/compiler/lazy/lazy_source.h"

#include "cache/digest.h"
#include "src/jit/client/serialization.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/backends/late_loading.h"
#include "src/jit/compiler/device/kernel_shapes.h"
#include "src/jit/compiler/device/vendor_compiler.h"
#include "src/jit/compiler/lazy/pruning.h"
#include "src/jit/compiler/lazy/users.h"

namespace hotjit::compiler {

// What a device compiler reads of a slice. Its errors are worded from a new parse.
// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlicedEntity, address, clang_symbol, is_kernel, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SliceHead, text, headers, toolkit_digest, placed_macros, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slice, main, headers, entities, head, originals, names,
                                   includes_toolkit, has_standard_library)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

struct LazySource {
  Slice slice;
  std::vector<DeviceTarget> targets;
  std::set<std::string> by_products;
  std::vector<std::string> flags;
  std::vector<KernelShape> shapes;
  // To parse it again, if the vendor's compiler refuses the slice.
  Request request;
  std::string tag;
  std::string dormant_error;
  std::string inputs;
};
HOTJIT_FIELDS(LazySource, slice, targets, by_products, flags, shapes, request, tag, dormant_error,
              inputs)

namespace {

using Entities = std::set<size_t>;

// Each kernel's code would bring a copy of them into the GPU's memory.
constexpr int64_t kMostBytesOfVariables = 1 << 20;

int64_t BytesOfVariables(const DeviceHalf& half) {
  int64_t bytes = 0;
  for (const auto& [entity, symbol] : half.entities) {
    if (!llvm::isa<clang::VarDecl>(entity)) continue;
    const auto size = entity->getASTContext().getTypeSizeInCharsIfKnown(entity->getType());
    bytes += size.value_or(clang::CharUnits()).getQuantity();
  }
  return bytes;
}

class LateCompiler {
 public:
  explicit LateCompiler(Session& session)
      : session_(session), source_(Deserialize<LazySource>(session.job.lazy_source)) {
    session.job.request = source_.request;
  }

  // Nothing if the vendor's compiler fails, or the entity cannot be separated from the others.
  std::optional<std::vector<DeviceCode>> CompileGroupOf(size_t entity) const {
    const Outline outline = OutlineOf(source_.slice);
    std::set<std::string> shared;
    if (!entities()[entity].is_kernel) shared.insert(entities()[entity].name);
    // Only the code shows what a kernel really uses. Each round may add kernels that use more.
    while (true) {
      const std::optional<std::set<std::string>> users = FindUsers(outline, entities(), shared);
      if (!users) return CompileAll();
      Entities wanted = {entity};
      for (const auto [index, other] : llvm::enumerate(entities())) {
        if (users->contains(other.name)) wanted.insert(index);
      }
      if (wanted.size() == entities().size()) return CompileAll();
      std::optional<std::vector<DeviceCode>> codes =
          Compile(Prune(source_.slice, outline, wanted), wanted);
      if (!codes) return std::nullopt;
      const size_t known = shared.size();
      for (const DeviceCode& code : *codes) {
        Sharing sharing = backend().late_loading->FindSharing(code, source_.slice.names);
        if (sharing.has_function_pointers) return CompileAll();
        shared.merge(sharing.names);
      }
      if (shared.size() == known) return codes;
    }
  }

  // The eager build gives the error at the user's line, or falls back.
  std::vector<DeviceCode> CompileFromSource(PartCompiler& compiler) const {
    const Job& job = session_.job;
    if (const auto change =
            cache::FindChange(cache::DecodeInputs(source_.inputs), job.toolchain.environment)) {
      session_.report.Fail({{},
                            "a lazy kernel needs its source to be read again, but " +
                                change->reason + ". Load the module again"});
    }
    return compiler
        .CompileDeviceCode({.job = job, .tag = source_.tag, .dormant_error = source_.dormant_error})
        .codes;
  }

  LateCode Pack(const std::vector<DeviceCode>& codes) const {
    LateCode late = {backend().container.Pack(codes), codes.at(0).symbols, {}};
    late.variables.resize(late.symbols.size());
    for (const DeviceCode& code : codes) {
      CheckShapes(source_.shapes, code, session_.report);
      const Sharing sharing = backend().late_loading->FindSharing(code, source_.slice.names);
      for (const auto [all, own] : llvm::zip_equal(late.variables, sharing.variables))
        all.insert(own.begin(), own.end());
    }
    return late;
  }

 private:
  const std::vector<SlicedEntity>& entities() const { return source_.slice.entities; }
  const GpuBackend& backend() const { return BackendOf(session_.job); }

  std::optional<std::vector<DeviceCode>> CompileAll() const {
    const auto all = llvm::seq(entities().size());
    return Compile(source_.slice, {all.begin(), all.end()});
  }

  std::optional<std::vector<DeviceCode>> Compile(Slice slice, const Entities& wanted) const {
    const Job& job = session_.job;
    backend().vendor_compiler.StartLoading(job.toolchain.gpu);
    const auto shared_slice = std::make_shared<const Slice>(std::move(slice));
    std::vector<std::future<DeviceCode>> results;
    results.reserve(source_.targets.size());
    for (const DeviceTarget& target : source_.targets) {
      results.push_back(backend().vendor_compiler.StartJob(
          {job.toolchain, job.cache_directory, target, source_.flags, job.request.units[0].name()},
          shared_slice, session_.cores, source_.targets.size() == 1));
    }
    std::vector<DeviceCode> codes;
    std::set<std::string> by_products = source_.by_products;
    for (const auto [target, result] : llvm::zip_equal(source_.targets, results)) {
      DeviceCode code = result.get();
      if (!code.succeeded) return std::nullopt;
      std::vector<std::string> symbols(entities().size());
      for (const auto [index, symbol] : llvm::zip_equal(wanted, code.symbols))
        symbols[index] = symbol;
      if (!codes.empty() && symbols != codes[0].symbols) return std::nullopt;
      if (by_products.erase(target.arch) > 0)
        codes.push_back({true, "", target.arch, code.ptx, symbols, {}, code.ptx});
      code.symbols = std::move(symbols);
      codes.push_back(std::move(code));
    }
    return codes;
  }

  Session& session_;
  LazySource source_;
};

}  // namespace

bool CanBeLazy(const DeviceHalf& half) {
  const Job& job = half.unit->session().job;
  const Switches& switches = job.request.switches;
  // Host code reaches a managed variable without a call of the runtime.
  return switches.lazy_kernels && !switches.fatal_warnings &&
         BytesOfVariables(half) <= kMostBytesOfVariables &&
         BackendOf(job).late_loading != nullptr && half.slice != nullptr && !half.slice->obstacle &&
         llvm::none_of(half.slice->entities, [](const auto& entity) { return entity.is_managed; });
}

NamedText MakeLazy(const DeviceHalf& half, TranslationUnit& unit, const PartPlan& plan) {
  Session& session = unit.session();
  TargetPlan targets = PlanTargets(session);
  const std::vector<std::string> flags = MakeVendorJob(half, targets.targets.at(0)).flags;
  std::string bytes =
      Serialize(LazySource{*half.slice, std::move(targets.targets), std::move(targets.by_products),
                           flags, ShapesOf(half.entities), plan.job.request, plan.tag,
                           plan.dormant_error, cache::Encode(session.recorder.Finish())});
  std::string name = cache::Digest::Of(bytes).Hex();
  BackendOf(session.job).late_loading->PostponeRegistration(unit, half.entities.size(), name);
  return {std::move(name), std::move(bytes)};
}

LateCode CompileLate(Session& session, PartCompiler& compiler) {
  session.announce("compiling device code");
  const LateCompiler late(session);
  const std::optional<std::vector<DeviceCode>> codes = late.CompileGroupOf(session.job.index);
  return late.Pack(codes ? *codes : late.CompileFromSource(compiler));
}

}  // namespace hotjit::compiler
