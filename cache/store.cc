#include "cache/store.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "cache/digest.h"
#include "cache/index.h"
#include "cache/journal.h"
#include "cache/layout.h"
#include "cache/owner.h"
#include "cache/unmet_conditions.h"
#include "src/support/log.h"
#include "src/support/text.h"

namespace hotjit::cache {
namespace {

// If this many holders of the lock have ended without an entry, the build probably fails. The
// waiters then all build at once, and do not queue up to fail one after another.
constexpr int kMostWaits = 2;
constexpr int kPublishAttempts = 10;
// A key with more entries than this gets an UnmetConditions file. Fewer are all examined.
constexpr size_t kFewEntries = 4;

Lookup Missed(std::string cause, std::string reason) {
  return {std::nullopt, {std::move(cause), std::move(reason)}, nullptr};
}

Lookup NotCached() { return Missed(kNotCached, kNotCached); }

std::vector<std::string> EntriesIn(const std::string& directory) {
  std::vector<std::string> names = ListDirectory(directory);
  std::erase_if(names, [](const std::string& name) { return !IsEntryName(name); });
  return names;
}

// After a header was edited, the newest entry is the likeliest to hit.
std::vector<std::string> NewestFirst(const std::string& directory, std::vector<std::string> names) {
  if (names.size() < 2) return names;
  std::map<std::string, int64_t> times;
  for (const std::string& name : names) {
    times[name] = StampOf(directory + "/" + name).value_or(Stamp()).modified_ns;
  }
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return times[name]; });
  return names;
}

}  // namespace

Store::Store(std::string directory)
    : directory_(std::move(directory)), root_(directory_ + "/v" + std::to_string(kFormatVersion)) {}

std::optional<std::string> Store::FindFault(const std::string& key) const {
  const std::string of_key = root_ + "/" + PlaceOfKey(key);
  for (const std::string& path :
       {directory_, root_, scratch_parent(), root_ + "/entries", ParentOf(of_key), of_key}) {
    if (AnyoneCanWrite(path)) return "any user can write to '" + path + "', and entries are code";
  }
  struct stat status{};
  if (stat(directory_.c_str(), &status) != 0) return std::nullopt;
  if (status.st_uid != 0 && status.st_uid != geteuid() && AnyoneCanWrite(ParentOf(directory_))) {
    return "'" + directory_ + "' is another user's, in a folder where any user could have made it";
  }
  struct statvfs mount{};
  if (statvfs(directory_.c_str(), &mount) == 0 && (mount.f_flag & ST_NOEXEC) != 0) {
    return "'" + directory_ + "' is on a file system that is mounted noexec";
  }
  return std::nullopt;
}

void Store::PrepareForWriting() const {
  MakePrivateDirectories(directory_);
  MakeDirectoriesLikeParent(scratch_parent());
  MakeDirectoriesLikeParent(locks());
  if (access(scratch_parent().c_str(), W_OK) != 0) ThrowErrno("write to", directory_);
}

Lookup Store::Examine(const std::string& path, const Environment& environment, Scope scope) const {
  std::optional<InputFile> file = InputFile::Open(path);
  if (!file && errno == ENOENT) return NotCached();
  if (!file) ThrowErrno("read", path);
  if (AnyoneCanWrite(path)) return Missed("unsafe entry", "any user can write to '" + path + "'");
  std::optional<Manifest> manifest = ReadManifest(*file);
  if (manifest && manifest->key == KeyOfEntry(path)) {
    if (auto change = FindChange(manifest->inputs, environment, scope, path + kStampsSuffix)) {
      return {std::nullopt, std::move(*change), nullptr};
    }
    if (path.ends_with(kPreludeSuffix)) {
      auto mapped = std::make_shared<MappedEntry>(path, std::move(*file), std::move(*manifest));
      if (mapped->IsSound()) return {StoredEntry{path, {}, std::move(mapped)}, {}, nullptr};
    } else if (auto entry = ReadEntry(*file, std::move(*manifest), HashOfEntry(path))) {
      return {StoredEntry{path, std::move(*entry)}, {}, nullptr};
    }
  } else if (!manifest && Digest::Of(file->ReadAll()).Hex() == HashOfEntry(path)) {
    return Missed("another version", "the cached entry is for another version of hotjit");
  }
  // An I/O error would have thrown, so it is the content that is bad.
  Remove(path);
  return Missed("damaged entry", "the cached entry was damaged");
}

Lookup Store::Try(const std::string& path, const Environment& environment,
                  const LookupOptions& options) const {
  if (const auto rejected = options.rejected.find(path); rejected != options.rejected.end()) {
    return {std::nullopt, rejected->second, nullptr};
  }
  const bool is_imported = path.ends_with(kImportedSuffix);
  try {
    Lookup lookup =
        Examine(path, environment, is_imported ? options.imported_scope : Scope::kEverything);
    const bool is_unsuited =
        lookup.hit && lookup.hit->mapped && options.suits && !options.suits(*lookup.hit->mapped);
    return is_unsuited ? NotCached() : std::move(lookup);
  } catch (const std::system_error& error) {
    return Missed("unreadable file", error.what());
  }
}

Lookup Store::Find(const std::string& key, const Environment& environment,
                   const LookupOptions& options) const {
  const std::string directory = root_ + "/" + PlaceOfKey(key);
  std::vector<std::string> names = EntriesIn(directory);
  std::optional<UnmetConditions> unmet;
  std::string ruled_out;
  // The recorded conditions cover all inputs. They cannot rule out an imported entry that is
  // checked only against the user's files.
  if (names.size() > kFewEntries && options.imported_scope == Scope::kEverything) {
    ruled_out = unmet.emplace(directory).RuleOut(names, environment);
  }
  std::optional<Lookup> result;
  for (const std::string& name : NewestFirst(directory, std::move(names))) {
    Lookup lookup = Try(directory + "/" + name, environment, options);
    if (unmet && !lookup.miss.unmet.subject.empty()) unmet->Note(name, lookup.miss.unmet);
    if (lookup.hit || !result) result = std::move(lookup);
    if (result->hit) break;
  }
  if (unmet) unmet->SaveIfChanged();
  if (result) return std::move(*result);
  return ruled_out.empty() ? NotCached() : Try(directory + "/" + ruled_out, environment, options);
}

Lookup Store::FindOrLock(const std::string& key, const Environment& environment,
                         const LookupOptions& options) const {
  Lookup lookup = Find(key, environment, options);
  for (int waits = 0; !lookup.hit && waits < kMostWaits; ++waits) {
    BuildLock::Attempt attempt =
        BuildLock::TakeOrAwait(locks(), key, options.label, options.while_waiting);
    // Even with the lock in hand, another process may have published since the last look.
    if (Lookup again = Find(key, environment, options); again.hit) return again;
    lookup.lock = std::move(attempt.lock);
    if (!attempt.has_waited) break;
  }
  return lookup;
}

std::string Store::Write(std::initializer_list<std::string_view> pieces, const std::string& key,
                         std::string_view suffix, std::optional<InputFile>* opened) const try {
  // dlopen of a path that it has seen returns the old library, so the content picks the name.
  const std::string place =
      PlaceOfKey(key) + "/" + Digest::OfJoined(pieces).Hex() + std::string(suffix);
  std::string path = root_ + "/" + place;
  PrepareForWriting();
  // There is no fsync: after a power cut the checksum fails, and the entry is built again.
  const ScratchDirectory scratch(scratch_parent());
  const std::string draft = scratch.path() + "/entry";
  OutputFile output(draft);
  for (const std::string_view piece : pieces) output.Write(piece);
  output.Close();
  if (opened != nullptr) {
    *opened = InputFile::Open(draft);
    if (!*opened) ThrowErrno("read", draft);
  }
  for (int attempt = 1;; ++attempt) {
    try {
      MakeDirectoriesLikeParent(ParentOf(path));
      if (rename(draft.c_str(), path.c_str()) != 0) ThrowErrno("write", path);
      break;
    } catch (const std::system_error& error) {
      // Eviction removes empty folders, and may have taken the one that was just made.
      if (error.code() != std::errc::no_such_file_or_directory || attempt == kPublishAttempts)
        throw;
    }
  }
  Journal(root_).Append(Event::kAddedOrRemoved, place);
  return path;
} catch (const std::system_error& error) {
  throw WriteError(error);
}

std::string Store::Publish(const Entry& entry) const {
  return Write({entry.payload, EncodeTail(entry)}, entry.manifest.key,
               IsOneOf(entry.manifest.kind, {"module", "copy"}) ? kModuleSuffix : kPartSuffix);
}

std::shared_ptr<const MappedEntry> Store::PublishPrelude(Entry entry) const {
  std::optional<InputFile> file;
  std::string path =
      Write({entry.payload, EncodeTail(entry)}, entry.manifest.key, kPreludeSuffix, &file);
  auto mapped = std::make_shared<MappedEntry>(std::move(path), std::move(file.value()),
                                              std::move(entry.manifest));
  mapped->StartSaving();
  return mapped;
}

std::string Store::Import(std::string_view bytes, const Manifest& manifest) const {
  std::string path = Write({bytes}, manifest.key, kImportedSuffix);
  // If several entries could hit, a lookup takes the newest file. Dating the file by its build
  // makes this machine choose as the one that built them would.
  SetModifiedTime(path, std::min(manifest.created_ns, NowNs()));
  const std::string twin = ParentOf(path) + "/" + HashOfEntry(path) + std::string(kModuleSuffix);
  if (StampOf(twin)) Remove(twin);
  return path;
}

std::string Store::Adopt(std::string_view bytes, const Manifest& manifest) const {
  return Write({bytes}, manifest.key, kModuleSuffix);
}

bool Store::Remove(const std::string& path) const {
  if (!RemoveEntry(root_, PlaceOf(path))) return false;
  Journal(root_).Append(Event::kAddedOrRemoved, PlaceOf(path));
  return true;
}

void Store::NoteHit(const std::string& path) const {
  if (Journal(root_).Append(Event::kHit, PlaceOf(path))) Index::CatchUpIfIdle(root_);
}

void Store::NoteMiss(const Miss& miss) const {
  if (Journal(root_).Append(Event::kMiss, miss.cause)) Index::CatchUpIfIdle(root_);
}

void Store::RemoveAbandonedFiles() const {
  RemoveAbandonedDirectories(scratch_parent());
  BuildLock::RemoveAbandoned(locks());
  constexpr int64_t kWeekNs = kNsPerSecond * 3600 * 24 * 7;
  RemoveSourcesUnusedSince(NowNs() - kWeekNs);
}

void Store::KeepSource(const std::string& path, std::string_view text) const {
  try {
    MakeDirectoriesLikeParent(ParentOf(path));
    const std::optional<Stamp> stamp = StampOf(path);
    if (!stamp || stamp->size != text.size()) WriteFile(path, text);
    SetModifiedTime(ParentOf(path), NowNs());
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the module works without
  }
}

void Store::RemoveSourcesUnusedSince(int64_t time_ns) const {
  for (const std::string& name : ListDirectory(sources_parent())) {
    const std::string folder = sources_parent() + "/" + name;
    const std::optional<Stamp> stamp = StampOf(folder);
    std::error_code ignored;
    if (IsHash(name) && stamp && stamp->modified_ns <= time_ns)
      std::filesystem::remove_all(folder, ignored);
  }
}

void Store::Trim(uint64_t size_limit, const std::set<std::string>& spared_paths) const {
  RemoveAbandonedFiles();
  std::set<std::string> spared;
  for (const std::string& path : spared_paths) spared.insert(PlaceOf(path));
  Index::Use(root_, [&](Index& index) { index.Evict(size_limit, spared); });
}

void Store::TryToTrim(uint64_t size_limit, const std::set<std::string>& spared_paths) const {
  try {
    Trim(size_limit, spared_paths);
  } catch (const std::runtime_error& error) {
    Warn(std::string("cannot trim the cache: ") + error.what());
  }
}

}  // namespace hotjit::cache
