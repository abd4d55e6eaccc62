#include "src/jit/compiler/headers/recipe.h"

#include <filesystem>

#include "cache/digest.h"
#include "cache/layout.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/request/native_cpu.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

bool IsUnseenByRoot(const std::string& macro) {
  return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
    return backend->names.target_list_macro == macro ||
           llvm::is_contained(backend->names.macros_unseen_by_root, macro);
  });
}

bool SeemsMeantForHeaders(const std::string& macro) {
  return StartsWithAny(macro, {"_", "NDEBUG", "DLPACK", "HOTJIT", "GLIBC"}) ||
         llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
           return macro.starts_with(backend->names.option_macro_prefix);
         });
}

HostFlags RelevantFlags(const HostFlags& flags, const Request& request) {
  HostFlags relevant;
  for (const std::string& flag : flags.code) {
    const bool is_warning = flag.starts_with("-W") && !flag.starts_with("-Wp,");
    if (is_warning || flag == "-w" ||
        StartsWithAny(flag, {"-g", "-pedantic", "-R", "-ftemplate-backtrace-limit"}))
      continue;
    // Headers can tell only whether there is optimisation. The default is -O2, and the last wins.
    if (flag.starts_with("-O")) {
      std::erase_if(relevant.code,
                    [](const std::string& other) { return other.starts_with("-O"); });
    }
    if (flag.starts_with("-std=")) {
      std::erase_if(relevant.code,
                    [](const std::string& other) { return other.starts_with("-std="); });
    }
    // A large prelude takes too long to make twice, so -O0 shares the optimised one.
    if (flag == "-O0" && HasLargePrelude(request)) continue;
    if (!IsOneOf(flag, {"-O", "-O1", "-O2", "-O3"})) relevant.code.push_back(flag);
  }
  for (const std::string& macro : request.dialect.macros) relevant.macros.push_back("-D" + macro);
  return relevant;
}

// So that one prelude serves the C++ sources of modules with and without GPU code.
Job WithoutToolkit(Job job) {
  job.toolchain.gpu = {};
  job.toolchain.environment.roots.erase("$GPU");
  std::erase_if(job.toolchain.environment.tools,
                [](const auto& tool) { return tool.first.starts_with("device "); });
  return job;
}

}  // namespace

bool HasLargePrelude(const Request& request) {
  const Library* library = LibraryOfDialect(request);
  return library != nullptr && library->names().has_large_prelude;
}

PreludeRecipe::PreludeRecipe(const Job& job, const UnitSource& source, Kind kind,
                             std::shared_ptr<const Prelude> parent,
                             std::vector<std::string> includes, Macros macros)
    : job(source.is_gpu() || kind == Kind::kIncluded ? job : WithoutToolkit(job)),
      language(source.unit->language),
      device_pass(source.device_pass),
      kind(kind),
      parent(std::move(parent)),
      includes(std::move(includes)),
      macros(std::move(macros)),
      flags(RelevantFlags(source.flags, job.request)) {
  if (source.unit->is_ours()) flags = {};
  if (kind == Kind::kIncluded) return;
  // What the command line defines in any case must stay defined, and the device pass's values win.
  Macros fixed = MacrosOfFlags(flags.macros);
  std::erase_if(this->macros, [&](const auto& macro) {
    const auto& [name, definition] = macro;
    return IsUnseenByRoot(name) || (fixed.contains(name) && fixed[name] == definition) ||
           llvm::any_of(device_pass, [&](const std::string& flag) {
             return flag.starts_with("-D" + name + "=");
           });
  });
}

std::string PreludeRecipe::Name() const {
  std::vector<std::string> names;
  for (const std::string& include : includes) {
    const std::filesystem::path header = include.substr(1, include.size() - 2);
    names.push_back(kind == Kind::kImplicit ? header.stem() : header.filename());
  }
  return ListHeaders(std::move(names)) + (device_pass.empty() ? "" : " (device)");
}

std::string PreludeRecipe::Key() const {
  // A precompiled header holds absolute paths, so a moved installation needs a new one.
  cache::KeyBuilder key;
  if (!job.toolchain.sysroot().empty()) key.Add("sysroot", job.toolchain.sysroot());
  return key.Add("prelude", std::to_string(static_cast<int>(language)))
      .Add("kind", std::to_string(static_cast<int>(kind)))
      .Add("parent", parent == nullptr ? "" : cache::HashOfEntry(parent->stored->path()))
      .Add("includes", includes)
      .Add("root", job.toolchain.root)
      .Add("toolkit", job.toolchain.gpu.root)
      .Add("toolkit's folders", job.toolchain.gpu.include_directories)
      .Add("dialect", job.request.dialect.include_paths)
      .Add("code", flags.code)
      .Add("device pass", device_pass)
      .Add("macros", flags.macros)
      .Add("search_paths", flags.search_paths)
      .Add("cpu", DescribeCpuIfNative(flags))
      .Finish();
}

Macros PreludeRecipe::LikelyMacros() const {
  Macros likely = macros;
  if (kind == Kind::kImplicit)
    std::erase_if(likely, [](const auto& macro) { return !SeemsMeantForHeaders(macro.first); });
  return likely;
}

Macros PreludeRecipe::MacrosThatMatter(const Macros& given, const Facts& facts) const {
  Macros matter;
  for (const auto& [name, definition] : given) {
    const bool sees_it = kind == Kind::kIncluded || SeemsMeantForHeaders(name);
    if (!facts.Has(sees_it ? Fact::kMentions : Fact::kTests, name)) continue;
    const bool was_defined = facts.Has(Fact::kStartsWith, name) ||
                             (parent != nullptr && (parent->ChainHas(Fact::kStartsWith, name) ||
                                                    parent->ChainHas(Fact::kChanges, name)));
    if (!definition.empty() || was_defined) matter.emplace(name, definition);
  }
  return matter;
}

std::string PreludeRecipe::Text(const Macros& given) const {
  std::string text;
  for (const std::string& include : includes) text += "#include " + include + "\n";
  return WithMacros(given, text);
}

}  // namespace hotjit::compiler
