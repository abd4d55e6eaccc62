#include <hotjit/cache.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <stdexcept>
#include <system_error>

#include "cache/bundle.h"
#include "cache/index.h"
#include "cache/layout.h"
#include "cache/settings.h"
#include "cache/store.h"
#include "src/jit/lazy/eager_twin.h"
#include "src/jit/nearest_entry.h"
#include "src/jit/request/summary.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

template <class Work>
auto WithIndex(const cache::Store& store, Work work) {
  std::invoke_result_t<Work, cache::Index&> result;
  cache::Index::Use(store.root(), [&](cache::Index& index) {
    index.Reconcile();
    result = work(index);
  });
  return result;
}

std::vector<CacheEntry> ListIndex(const cache::Store& store) {
  return WithIndex(store, [](cache::Index& index) { return index.List(); });
}

// Empty for an entry that is damaged, gone, or not for this version.
Interface ReadInterface(const CacheEntry& entry) {
  if (!cache::IsModuleEntry(entry.path)) return {};
  try {
    return Deserialize<Description>(cache::ReadDescription(entry.path)).interface;
  } catch (const std::exception&) {
    return {};
  }
}

void Tally(CacheReport& report, uint64_t size) {
  ++report.entries;
  report.size += size;
}

// Nothing if the entry has just been removed.
std::optional<std::string> ReadIfPresent(const std::string& path) {
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  if (!file && errno != ENOENT) cache::ThrowErrno("read", path);
  return file ? std::optional(file->ReadAll()) : std::nullopt;
}

// One that only another version of hotjit can read is whole too.
bool IsWhole(const std::string& bytes, const std::string& path) {
  if (cache::Digest::Of(bytes).Hex() != cache::HashOfEntry(path)) return false;
  const std::optional<cache::Manifest> manifest = cache::ParseManifest(bytes);
  return !manifest || manifest->key == cache::KeyOfEntry(path);
}

void RequireUsable(const cache::Store& store, const std::string& key) {
  if (const std::optional<std::string> fault = store.FindFault(key)) {
    throw std::runtime_error("cannot use the cache: " + *fault);
  }
}

}  // namespace

Cache::Cache() : directory_(cache::ConfiguredDirectory()) {}

Cache::Cache(const std::string& directory) : directory_(AbsolutePath(directory)) {
  RefuseNul("the cache's folder", directory);
}

std::string Cache::FindFault() const {
  return cache::Store(directory_).FindFault(cache::Digest().Hex()).value_or("");
}

std::vector<CacheEntry> Cache::List() const {
  std::vector<CacheEntry> entries = ListIndex(cache::Store(directory_));
  for (CacheEntry& entry : entries) {
    // The first release left these unnamed.
    if (entry.kind == "module" && entry.name.empty())
      entry.name = NameOfFirstExport(ReadInterface(entry));
  }
  return entries;
}

CacheStats Cache::Stats() const {
  CacheStats stats =
      WithIndex(cache::Store(directory_), [](cache::Index& index) { return index.Stats(); });
  stats.size_limit = cache::SizeLimit();
  return stats;
}

CacheEntryInputs Cache::InputsOf(const CacheEntry& entry) {
  const cache::Manifest manifest = cache::ReadManifest(entry.path).value_or(cache::Manifest());
  const cache::Inputs& inputs = manifest.inputs;
  CacheEntryInputs result;
  result.sources = ListUnder(manifest.request, heading::kSources);
  result.targets = ReadInterface(entry).targets;
  for (const char* kind : heading::kFlags) {
    if (manifest.request.contains(kind)) result.flags[kind] = manifest.request.at(kind);
  }
  const bool is_variant = manifest.request.contains(heading::kVariant);
  result.functions =
      ListUnder(manifest.request, is_variant ? heading::kVariant : heading::kExports);
  result.settings = ListUnder(manifest.request, heading::kSettings);
  result.tools = inputs.tools;
  for (const cache::FileInput& file : inputs.files) {
    (cache::IsToolchainPath(file.path) ? result.toolchain_files : result.user_files)
        .push_back(file.path);
  }
  for (const cache::AbsentInputs& absent : inputs.absent) {
    for (const std::string& name : absent.names.Split()) {
      result.absent_files.push_back(absent.directory + "/" + name);
    }
  }
  return result;
}

CacheReport Cache::Verify() const {
  const cache::Store store(directory_);
  CacheReport report;
  for (const CacheEntry& entry : ListIndex(store)) {
    try {
      const std::optional<std::string> bytes = ReadIfPresent(entry.path);
      if (!bytes) continue;
      if (IsWhole(*bytes, entry.path)) {
        Tally(report, bytes->size());
      } else {
        report.problems.push_back("'" + entry.path + "' is damaged, and " +
                                  (store.Remove(entry.path) ? "was" : "could not be") + " removed");
      }
    } catch (const std::system_error& error) {
      report.problems.emplace_back(error.what());
    }
  }
  return report;
}

CacheReport Cache::Prune(const std::string& size) const {
  const uint64_t limit = size.empty() ? cache::SizeLimit() : ParseSize(size, "the size");
  const cache::Store store(directory_);
  store.RemoveAbandonedFiles();
  return WithIndex(store, [&](cache::Index& index) { return index.Evict(limit); });
}

CacheReport Cache::Remove(const std::vector<std::string>& keys) const {
  const cache::Store store(directory_);
  const std::set<std::string> wanted(keys.begin(), keys.end());
  std::set<std::string> missing = wanted;
  std::vector<CacheEntry> entries = ListIndex(store);
  std::erase_if(entries, [&](const CacheEntry& entry) { return !wanted.contains(entry.key); });
  for (const CacheEntry& entry : entries) missing.erase(entry.key);
  if (!missing.empty()) throw std::invalid_argument("no entry has the key " + *missing.begin());
  CacheReport report;
  for (const CacheEntry& entry : entries) {
    if (store.Remove(entry.path)) {
      Tally(report, entry.size);
    } else {
      report.problems.push_back("cannot remove '" + entry.path + "'");
    }
  }
  return report;
}

CacheReport Cache::Clear() const {
  const cache::Store store(directory_);
  store.RemoveAbandonedFiles();
  store.RemoveSourcesUnusedSince(INT64_MAX);
  CacheReport report;
  cache::ForEachEntry(store.root(), [&](const std::string& place) {
    const std::string path = store.root() + "/" + place;
    const std::optional<cache::Stamp> stamp = cache::StampOf(path);
    if (!cache::RemoveEntry(store.root(), place)) {
      report.problems.push_back("cannot remove '" + path + "'");
    } else if (stamp) {
      Tally(report, stamp->size);
    }
  });
  cache::Index::Use(store.root(), [](cache::Index& index) {
    index.Reconcile();
    index.ForgetUse();
  });
  return report;
}

CacheReport Cache::Export(const std::string& file, const std::vector<std::string>& keys) const {
  RefuseNul("the bundle's path", file);
  const cache::Store store(directory_);
  const std::set<std::string> wanted(keys.begin(), keys.end());
  std::set<std::string> missing = wanted;
  std::vector<CacheEntry> entries = ListIndex(store);
  std::ranges::sort(entries, {}, &CacheEntry::path);
  cache::BundleWriter bundle(file);
  std::set<std::string> added;
  CacheReport report;
  for (const CacheEntry& entry : entries) {
    // The other entries are tied to the paths of one installation, and a hit needs none.
    if (!cache::IsModuleEntry(entry.path) || entry.kind == "copy") continue;
    if (!wanted.empty() && !wanted.contains(entry.key)) continue;
    RequireUsable(store, entry.key);
    std::optional<std::string> bytes = ReadIfPresent(entry.path);
    if (!bytes) continue;
    missing.erase(entry.key);
    if (!IsWhole(*bytes, entry.path)) {
      report.problems.push_back("skipped '" + entry.path + "', which is damaged");
      continue;
    }
    try {
      const std::optional<BuildInfo> twin = BuildEagerTwin(*bytes);
      if (!added.insert(twin ? twin->path : entry.path).second) continue;
      if (twin) bytes = cache::Encode(*twin->entry);
      bundle.Add(cache::Record::kEntry, *bytes);
      Tally(report, bytes->size());
    } catch (const CompileError& error) {
      report.problems.push_back("skipped '" + entry.path + "': " + error.what());
    }
  }
  if (!missing.empty()) throw std::invalid_argument("no module has the key " + *missing.begin());
  bundle.Finish();
  return report;
}

CacheReport Cache::Import(const std::string& file) const {
  RefuseNul("the bundle's path", file);
  const uint64_t limit = cache::SizeLimit();
  const cache::Store store(directory_);
  const std::optional<cache::InputFile> bundle = cache::InputFile::Open(file);
  if (!bundle) cache::ThrowErrno("read", file);
  cache::ReadBundle(*bundle, [](const std::string&) {});

  store.PrepareForWriting();
  CacheReport report;
  std::set<std::string> paths;
  size_t number = 0;
  cache::ReadBundle(*bundle, [&](const std::string& bytes) {
    ++number;
    const std::optional<cache::Manifest> manifest = cache::ParseManifest(bytes);
    if (!manifest || manifest->kind != "module") {
      report.problems.push_back("skipped entry " + std::to_string(number) +
                                ", which is no module that this version of hotjit can read");
      return;
    }
    RequireUsable(store, manifest->key);
    if (paths.insert(store.Import(bytes, *manifest)).second) Tally(report, bytes.size());
  });
  if (report.size > limit) {
    report.problems.push_back("the bundle is larger than HOTJIT_CACHE_SIZE (" + FormatSize(limit) +
                              "), so the next build will evict from it");
  }
  store.Trim(limit, paths);
  return report;
}

}  // namespace hotjit
