#include "src/jit/lazy/lazy_kernels.h"

#include <hotjit/lazy_hooks.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <list>
#include <unordered_map>

#include "cache/digest.h"
#include "src/jit/client/compiler_pool.h"
#include "src/jit/module_log.h"
#include "src/support/environment.h"
#include "src/support/process_mutex.h"

namespace hotjit {
namespace {

struct Source {
  std::string name;
  std::string label;
  bool is_verbose = false;
  Job job;  // for Task::kKernel, without the entity and the folders
};

// The runtime reads this whenever it loads the code for a device.
struct Registered {
  LateCode code;
  std::array<const void*, 3> wrapper = {};
};

// A source in one loaded library. Like the library, it is never freed.
struct LoadedSource {
  const Source& source;
  std::vector<const void*> addresses;
  HotjitRegisterLate register_late;
  std::mutex registering = {};
  std::list<Registered> registered = {};
  std::set<std::string> variables_in_use = {};
};

struct Entity {
  LoadedSource* loaded;
  size_t index;
};

// ProcessMutex guards it.
struct Registry {
  std::map<std::string, Source> sources;
  std::list<LoadedSource> loaded;
  std::unordered_map<const void*, Entity> unregistered;
};

Registry& registry = *new Registry;

std::optional<Entity> FindUnregistered(const void* address) {
  const std::lock_guard lock(ProcessMutex());
  const auto found = registry.unregistered.find(address);
  return found == registry.unregistered.end() ? std::nullopt : std::optional(found->second);
}

cache::Entry Compile(Job job, const cache::Query& query, cache::Claim& claim) {
  cache::Entry entry;
  claim.Build([&](const cache::Workspace& workspace) {
    job.cache_directory = workspace.cache_directory();
    job.scratch_directory = workspace.scratch_directory();
    BuildProgress progress(query.label);
    auto [reply, seconds] = RunCompiler(job, progress, {});
    if (!reply.error.empty()) {
      workspace.ThrowIfAtFault(reply.cache_write_errno);
      throw CompileError(reply.error, std::move(reply.diagnostics),
                         std::move(reply.description.log));
    }
    entry.manifest = {query.key,      "device code", query.label,
                      cache::NowNs(), seconds,       {query.environment.tools, {}, {}}};
    entry.payload = Serialize(reply.late_code);
  });
  return entry;
}

// Threads and processes that want one entity wait for the key's lock, and so compile it once.
LateCode FindOrCompile(const Source& source, size_t entity) {
  YieldToNestedBuild();
  cache::Query query;
  query.key = cache::KeyBuilder().Add(source.name, std::to_string(entity)).Finish();
  query.environment = source.job.toolchain.environment;
  query.can_build = !SwitchVariable("HOTJIT_NO_COMPILE", false);
  query.uses_remote = false;
  query.label = "a kernel of " + source.label;
  cache::Answer answer = cache::Get(query, cache::OnMiss::kClaim);
  if (!answer.module) {
    if (!answer.claim) {
      throw CompileError("HOTJIT_NO_COMPILE is set, and " + query.label +
                         " has not been compiled. Build the module without lazy_kernels first");
    }
    Job job = source.job;
    job.index = entity;
    answer.module = cache::Put(query, answer, Compile(std::move(job), query, *answer.claim));
    if (source.is_verbose) {
      std::fprintf(stderr, "hotjit: built %s in %s\n", query.label.c_str(),
                   SpellSeconds(answer.module->entry.manifest.build_seconds).c_str());
    }
  }
  return Deserialize<LateCode>(answer.module->entry.payload);
}

// Which kernels share a variable is worked out from names. Should that ever miss one, this makes it
// an error, since the kernel would get a second copy.
void ClaimVariables(LoadedSource& loaded, const LateCode& late,
                    const std::vector<const char*>& symbols) {
  std::set<std::string> claimed;
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (symbols[i] != nullptr) claimed.insert(late.variables[i].begin(), late.variables[i].end());
  }
  for (const std::string& name : claimed) {
    if (!loaded.variables_in_use.contains(name)) continue;
    throw CompileError("hotjit did not see that several kernels of " + loaded.source.label +
                       " use '" + name + "'. Build it without lazy_kernels");
  }
  loaded.variables_in_use.merge(claimed);
}

// The code may hold entities that have been registered already. Those keep their earlier code.
void Register(LoadedSource& loaded, size_t entity, LateCode late) {
  const std::lock_guard registering(loaded.registering);
  if (!FindUnregistered(loaded.addresses[entity])) return;
  Registered& kept = loaded.registered.emplace_back(std::move(late));
  std::vector<const char*> symbols(loaded.addresses.size());
  {
    const std::lock_guard lock(ProcessMutex());
    for (size_t i = 0; i < symbols.size(); ++i) {
      const std::string& symbol = kept.code.symbols.at(i);
      if (!symbol.empty() && registry.unregistered.contains(loaded.addresses[i]))
        symbols[i] = symbol.c_str();
    }
  }
  ClaimVariables(loaded, kept.code, symbols);
  kept.wrapper[1] = kept.code.fat_binary.data();
  loaded.register_late(kept.wrapper.data(), symbols.data());
  const std::lock_guard lock(ProcessMutex());
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (symbols[i] != nullptr) registry.unregistered.erase(loaded.addresses[i]);
  }
}

}  // namespace

void ExpectLazySources(const Plan& plan, std::vector<NamedText> sources) {
  for (auto& [name, bytes] : sources) {
    std::error_code unknown;
    Job job = {{}, plan.toolchain,  "", "", std::filesystem::current_path(unknown), Task::kKernel,
               0,  std::move(bytes)};
    job.request.dialect = plan.request.dialect;  // from which the pool knows its memory
    Source source = {name, LabelOf(plan.options, KeyOf(plan.request)), plan.options.verbose,
                     std::move(job)};
    const std::lock_guard lock(ProcessMutex());
    registry.sources.try_emplace(name, std::move(source));
  }
}

}  // namespace hotjit

void HotjitAddLazySource(const char* name, const void* const* addresses, uint64_t count,
                         HotjitRegisterLate register_late) {
  using hotjit::registry;
  const std::lock_guard lock(hotjit::ProcessMutex());
  const auto source = registry.sources.find(name);
  if (source == registry.sources.end()) {
    std::fputs(
        "hotjit: error: a module with lazy kernels was loaded from its file, so it cannot "
        "launch them. Load it through hotjit, or build it without lazy_kernels\n",
        stderr);
    return;
  }
  hotjit::LoadedSource& loaded = registry.loaded.emplace_back(
      source->second, std::vector(addresses, addresses + count), register_late);
  for (size_t i = 0; i < count; ++i) registry.unregistered.try_emplace(addresses[i], &loaded, i);
}

void HotjitPrepareDeviceCode(const void* pointer, int offset, int can_throw) {
  if (offset >= 0 && pointer != nullptr)
    std::memcpy(static_cast<void*>(&pointer), static_cast<const char*>(pointer) + offset,
                sizeof pointer);
  const std::optional<hotjit::Entity> entity = hotjit::FindUnregistered(pointer);
  if (!entity) return;
  try {
    hotjit::Register(*entity->loaded, entity->index,
                     hotjit::FindOrCompile(entity->loaded->source, entity->index));
  } catch (const std::exception& error) {
    if (can_throw != 0) throw;
    // The runtime's own call then fails, since it does not know the address.
    std::fprintf(stderr, "hotjit: error: %s\n", error.what());
  }
}
