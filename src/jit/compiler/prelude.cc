#include "src/jit/compiler/prelude.h"

#include <cstdio>

#include "cache/digest.h"
#include "cache/store.h"
#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/heap.h"
#include "src/jit/compiler/precompile.h"
#include "src/jit/compiler/stage.h"
#include "src/jit/request/native_cpu.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr size_t kPreludesInMemory = 6;

std::string SourceFor(const Job& job, const Unit& unit) {
  std::string source;
  for (const std::string& header : PreludeHeaders(job, unit)) {
    source += "#include <" + header + ">\n";
  }
  return source;
}

std::string NameOf(const Job& job, const Unit& unit) {
  std::vector<std::string> names;
  for (const std::string& header : PreludeHeaders(job, unit))
    names.push_back(std::filesystem::path(header).stem());
  return Join(names, "+");
}

std::string NameOfMacro(const std::string& flag) {
  return flag.substr(2, flag.find_first_of("=(") - 2);
}

// Other macros take effect after the prelude, unless it tests them. So -DBLOCK=128 does not need
// one of its own.
bool MacroCanChangePrelude(const std::string& flag, const Dialect& dialect) {
  const std::string name = flag.substr(2);
  if (llvm::is_contained(dialect.macros, name)) return true;
  if (name.starts_with("__CUDA_ARCH_LIST__")) return false;
  return StartsWithAny(name, {"_", "NDEBUG", "CUDA", "HIP", "DLPACK", "HOTJIT", "GLIBC"});
}

HostFlags RelevantFlags(const HostFlags& flags, const Dialect& dialect) {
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
    // No optimisation is torch's default, and its prelude is too dear to make twice.
    if (flag == "-O0" && dialect.name == "torch") continue;
    if (!IsOneOf(flag, {"-O", "-O1", "-O2", "-O3"})) relevant.code.push_back(flag);
  }
  std::ranges::copy_if(
      flags.macros, std::back_inserter(relevant.macros),
      [&](const std::string& flag) { return MacroCanChangePrelude(flag, dialect); });
  return relevant;
}

// An entry's description is a line for each name, behind a letter that says which list it is in.
template <class Visit>
void ForEachList(Prelude& prelude, Visit visit) {
  visit('i', prelude.included_names);
  visit('m', prelude.tested_macros);
  visit('s', prelude.support_symbols);
}

cache::Entry ToEntry(Prelude prelude, cache::Manifest manifest) {
  std::string description;
  ForEachList(prelude, [&](char letter, const std::vector<std::string>& names) {
    for (const std::string& name : names) description += letter + name + "\n";
  });
  manifest.inputs = std::move(prelude.inputs);
  return {std::move(manifest), std::move(prelude.precompiled), std::move(description),
          std::move(prelude.support_object)};
}

Prelude FromEntry(cache::StoredEntry stored, std::string source) {
  Prelude prelude;
  prelude.source = std::move(source);
  prelude.precompiled = std::move(stored.entry.payload);
  prelude.support_object = std::move(stored.entry.attachments);
  prelude.inputs = std::move(stored.entry.manifest.inputs);
  prelude.path = std::move(stored.path);
  for (const std::string& line : Split(stored.entry.description, "\n")) {
    ForEachList(prelude, [&](char letter, std::vector<std::string>& names) {
      if (line[0] == letter) names.push_back(line.substr(1));
    });
  }
  return prelude;
}

std::string KeyFor(const Job& job, const Unit& unit, const HostFlags& flags) {
  // A precompiled header holds absolute paths, so a moved installation needs a new one.
  return cache::KeyBuilder()
      .Add("prelude", std::to_string(static_cast<int>(unit.language)))
      .Add("source", SourceFor(job, unit))
      .Add("root", job.toolchain.root)
      .Add("toolkit", job.toolchain.gpu.root)
      .Add("dialect", job.request.dialect.include_paths)
      .Add("code", flags.code)
      .Add("macros", flags.macros)
      .Add("search_paths", flags.search_paths)
      .Add("cpu", DescribeCpuIfNative(flags))
      .Finish();
}

cache::StoredEntry ReadOrPrecompile(const Job& job, const Unit& unit, const HostFlags& flags,
                                    Report& report) {
  const std::string key = KeyFor(job, unit, flags);
  const cache::Store store(job.cache_directory);
  cache::Lookup lookup = store.FindOrLock(key, job.toolchain.environment);
  if (lookup.hit) {
    store.NoteHit(lookup.hit->path);
    return std::move(*lookup.hit);
  }
  if (job.request.dialect.name == "torch" && unit.has_implicit_headers) {
    std::fprintf(
        stderr,
        "hotjit: precompiling torch's headers for %s sources. This takes about a minute, once.\n",
        unit.language == Language::kGpu ? "GPU" : "C++");
  }
  BeginStage("precompiling headers");
  const int64_t started_ns = cache::NowNs();
  Prelude made = Precompile(job, unit.language, flags, SourceFor(job, unit), report);
  cache::Manifest manifest;
  manifest.key = key;
  manifest.kind = "prelude";
  manifest.name = NameOf(job, unit);
  manifest.created_ns = cache::NowNs();
  manifest.build_seconds = static_cast<double>(manifest.created_ns - started_ns) / 1e9;
  cache::StoredEntry stored = {"", ToEntry(std::move(made), std::move(manifest))};
  stored.path = store.Publish(stored.entry);
  BeginStage("parsing");
  return stored;
}

// By cache folder and key.
std::map<std::string, std::shared_ptr<const Prelude>> in_memory;

std::string SlotFor(const Job& job, const Unit& unit, const HostFlags& flags) {
  return job.cache_directory + "/" + KeyFor(job, unit, flags);
}

std::shared_ptr<const Prelude> FindOrPrecompile(const Job& job, const Unit& unit,
                                                const HostFlags& flags, Report& report) {
  const std::string slot = SlotFor(job, unit, flags);
  if (const auto known = in_memory.find(slot);
      known != in_memory.end() && cache::StampOf(known->second->path) &&
      !cache::FindChange(known->second->inputs, job.toolchain.environment)) {
    cache::Store(job.cache_directory).NoteHit(known->second->path);
    return known->second;
  }
  cache::StoredEntry stored = ReadOrPrecompile(job, unit, flags, report);
  if (in_memory.size() >= kPreludesInMemory) in_memory.clear();
  return in_memory[slot] =
             std::make_shared<Prelude>(FromEntry(std::move(stored), SourceFor(job, unit)));
}

// Whether one of the user's folders has a header that the prelude includes.
bool Shadows(const std::string& directory, const Prelude& prelude, cache::InputRecorder& recorder) {
  return std::ranges::any_of(prelude.included_names, [&](const std::string& name) {
    const std::string first_component = directory + "/" + name.substr(0, name.find('/'));
    if (cache::StampOf(first_component)) return recorder.Read(directory + "/" + name) != nullptr;
    recorder.NoteAbsent(first_component);
    return false;
  });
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
  if (unit.language == Language::kGpu) names.emplace_back(GpuBackend::Of(job).names().runtime);
  if (unit.has_implicit_headers)
    names.push_back(job.request.is_native() ? "host" : job.request.dialect.name);
  for (std::string& name : names) name = "hotjit/prelude/" + name + ".h";
  return names;
}

void PrecompileIfMissing(const Job& job, const Unit& unit, const HostFlags& flags, Report& report) {
  const Job basis = unit.language == Language::kGpu ? job : WithoutToolkit(job);
  const HostFlags relevant = RelevantFlags(flags, job.request.dialect);
  if (in_memory.contains(SlotFor(basis, unit, relevant)) ||
      cache::Store(job.cache_directory)
          .SeemsToHold(KeyFor(basis, unit, relevant), basis.toolchain.environment)) {
    return;
  }
  const FrugalHeap frugal;
  ReadOrPrecompile(basis, unit, relevant, report);
}

std::shared_ptr<const Prelude> GetPrelude(const Job& job, const Unit& unit, const HostFlags& flags,
                                          cache::InputRecorder& recorder, Report& report) {
  const Job basis = unit.language == Language::kGpu ? job : WithoutToolkit(job);
  HostFlags relevant = RelevantFlags(flags, job.request.dialect);
  std::shared_ptr<const Prelude> prelude = FindOrPrecompile(basis, unit, relevant, report);
  const bool is_shadowed = std::ranges::any_of(flags.search_paths, [&](const std::string& flag) {
    return !flag.starts_with("-idirafter") &&
           Shadows(DirectoryOfSearchPath(flag), *prelude, recorder);
  });
  if (is_shadowed) relevant.search_paths = flags.search_paths;
  // A prelude that a macro has changed may test further ones.
  for (bool is_settled = !is_shadowed;; is_settled = true) {
    std::vector<std::string> macros;
    std::ranges::copy_if(flags.macros, std::back_inserter(macros), [&](const std::string& flag) {
      return llvm::is_contained(relevant.macros, flag) ||
             (!flag.starts_with("-D__CUDA_ARCH_LIST__") &&
              std::ranges::binary_search(prelude->tested_macros, NameOfMacro(flag)));
    });
    if (is_settled && macros == relevant.macros) break;
    relevant.macros = std::move(macros);
    prelude = FindOrPrecompile(basis, unit, relevant, report);
  }
  recorder.Include(prelude->inputs);
  return prelude;
}

}  // namespace hotjit::compiler
