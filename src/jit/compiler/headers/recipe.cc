#include "src/jit/compiler/headers/recipe.h"

#include <filesystem>

#include "cache/digest.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/request/native_cpu.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

std::string NameOfMacro(const std::string& flag) {
  return flag.substr(2, flag.find_first_of("=(") - 2);
}

bool ListsTargets(const std::string& macro) {
  return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
    return backend->names.target_list_macro == macro;
  });
}

// Other macros are defined after the prelude, unless it tests them. So -DBLOCK=128 does not need a
// prelude of its own.
bool MacroCanChangePrelude(const std::string& flag, const Dialect& dialect) {
  if (llvm::is_contained(dialect.macros, flag.substr(2))) return true;
  const std::string name = NameOfMacro(flag);
  if (ListsTargets(name)) return false;
  return StartsWithAny(name, {"_", "NDEBUG", "DLPACK", "HOTJIT", "GLIBC"}) ||
         llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
           return name.starts_with(backend->names.option_macro_prefix);
         });
}

HostFlags RelevantFlags(const HostFlags& flags, const Request& request) {
  HostFlags relevant;
  for (const std::string& flag : flags.code) {
    const bool is_warning = flag.starts_with("-W") && !flag.starts_with("-Wp,");
    if (is_warning || StartsWithAny(flag, {"-g", "-pedantic"}) || flag == "-w") continue;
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
  std::ranges::copy_if(
      flags.macros, std::back_inserter(relevant.macros),
      [&](const std::string& flag) { return MacroCanChangePrelude(flag, request.dialect); });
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

std::vector<std::string> PreludeHeaders(const Job& job, const Unit& unit) {
  std::vector<std::string> names;
  if (unit.language == Language::kGpu) names.emplace_back(BackendOf(job).names.runtime);
  if (unit.has_implicit_headers)
    names.push_back(job.request.is_native() ? "host" : job.request.dialect.name);
  for (std::string& name : names) name = "hotjit/prelude/" + name + ".h";
  return names;
}

bool HasLargePrelude(const Request& request) {
  const Library* library = LibraryOfDialect(request);
  return library != nullptr && library->names().has_large_prelude;
}

PreludeRecipe::PreludeRecipe(const Job& job, const UnitSource& source)
    : job(source.is_gpu() ? job : WithoutToolkit(job)),
      language(source.unit->language),
      headers(PreludeHeaders(job, *source.unit)),
      flags(RelevantFlags(source.flags, job.request)) {}

std::string PreludeRecipe::Text() const {
  std::string text;
  for (const std::string& header : headers) text += "#include <" + header + ">\n";
  return text;
}

std::string PreludeRecipe::Name() const {
  std::vector<std::string> stems;
  stems.reserve(headers.size());
  for (const std::string& header : headers) stems.push_back(std::filesystem::path(header).stem());
  return Join(stems, "+");
}

std::string PreludeRecipe::Key() const {
  // A precompiled header holds absolute paths, so a moved installation needs a new one.
  return cache::KeyBuilder()
      .Add("prelude", std::to_string(static_cast<int>(language)))
      .Add("source", Text())
      .Add("root", job.toolchain.root)
      .Add("toolkit", job.toolchain.gpu.root)
      .Add("dialect", job.request.dialect.include_paths)
      .Add("code", flags.code)
      .Add("macros", flags.macros)
      .Add("search_paths", flags.search_paths)
      .Add("cpu", DescribeCpuIfNative(flags))
      .Finish();
}

bool ChangesTestedMacro(const std::string& flag, const std::vector<std::string>& tested) {
  const std::string name = NameOfMacro(flag);
  return !ListsTargets(name) && std::ranges::binary_search(tested, name);
}

}  // namespace hotjit::compiler
