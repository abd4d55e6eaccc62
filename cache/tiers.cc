#include "cache/tiers.h"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "cache/layout.h"
#include "cache/private_store.h"
#include "cache/remote/remote.h"
#include "cache/settings.h"

namespace hotjit::cache {
namespace {

struct LocalTier {
  std::string directory;
  std::optional<std::string> fault;  // why nothing may be loaded from it
};

LocalTier FindLocalTier(const std::string& key) {
  LocalTier local;
  try {
    local.directory = ConfiguredDirectory();
    local.fault = Store(local.directory).FindFault(key);
  } catch (const std::runtime_error& error) {
    local.fault = error.what();
  }
  return local;
}

std::optional<std::string> FindObstacleToWriting(const LocalTier& local, const std::string& key) {
  if (local.fault) return local.fault;
  if (HasGivenUpWriting(local.directory)) return "cannot write to '" + local.directory + "'";
  try {
    const Store store(local.directory);
    store.PrepareForWriting();
    // Checked again, since the folders may only now have been made.
    return store.FindFault(key);
  } catch (const std::system_error& error) {
    return error.what();
  }
}

Store ChooseWritableStore(const LocalTier& local, const std::string& key) {
  const std::optional<std::string> obstacle = FindObstacleToWriting(local, key);
  if (!obstacle) return Store(local.directory);
  Store store = PrivateStoreInsteadOf(local.directory, *obstacle);
  store.PrepareForWriting();
  return store;
}

Answer HitIn(Store store, StoredEntry stored) {
  return {Module{Outcome::kHit, std::move(store), std::move(stored.path), std::move(stored.entry)}};
}

Module StoreForeign(const LocalTier& local, const std::string& bytes, const Manifest& manifest,
                    const ForeignCheck& check, Outcome outcome) {
  const uint64_t size_limit = SizeLimit();
  const auto write_to = [&](const Store& store) {
    std::string path =
        check.skipped_absent_tools ? store.Import(bytes, manifest) : store.Adopt(bytes, manifest);
    store.TryToTrim(size_limit, {path});
    return Module{outcome, store, std::move(path), DecodeEntry(bytes, manifest)};
  };
  try {
    return write_to(ChooseWritableStore(local, manifest.key));
  } catch (const std::system_error& error) {
    return write_to(PrivateStoreInsteadOf(local.directory, error.what()));
  }
}

std::optional<remote::Remote> RemoteFor(const Query& query) {
  return query.uses_remote ? remote::Remote::For(query.key, query.while_waiting) : std::nullopt;
}

bool WasRejected(const Query& query, const std::string& bytes) {
  const std::string hash = Digest::Of(bytes).Hex();
  return std::ranges::any_of(
      query.rejected, [&](const auto& rejection) { return HashOfEntry(rejection.first) == hash; });
}

// `miss` is that of the other tiers. If the remote has only stale entries, the answer adds why.
Answer Download(const Query& query, const LocalTier& local, Miss miss) {
  Answer answer = {std::nullopt, std::move(miss)};
  std::optional<remote::Remote> remote = RemoteFor(query);
  if (!remote) return answer;
  std::string objection;
  const auto take = [&](const std::string& bytes, const Manifest& manifest) {
    if (WasRejected(query, bytes)) return false;
    const ForeignCheck check =
        CheckForeignInputs(manifest.inputs, query.environment, query.can_build);
    if (!check.change) {
      answer.module = StoreForeign(local, bytes, manifest, check, Outcome::kRemoteHit);
    } else if (objection.empty()) {
      objection = check.change->reason;
    }
    return answer.module.has_value();
  };
  const bool has_other_tools =
      remote->Fetch(query.can_build ? &query.environment.tools : nullptr, take);
  if (objection.empty() && has_other_tools) objection = "another toolchain built it";
  if (!objection.empty()) answer.miss.reason += "; the remote's entry does not hold: " + objection;
  return answer;
}

void Upload(const Query& query, const Entry& entry) {
  const Inputs& inputs = entry.manifest.inputs;
  // A file that changed during the build is recorded without a hash.
  const bool can_never_hit = std::ranges::any_of(
      inputs.files, [](const FileInput& file) { return file.content == Digest(); });
  // After an entry that did not load, the next is likely to be no better.
  if (can_never_hit || !query.rejected.empty()) return;
  if (auto remote = RemoteFor(query)) remote->Upload(Encode(entry), inputs.tools);
}

}  // namespace

Answer Get(const Query& query, OnMiss on_miss) {
  const LocalTier local = FindLocalTier(query.key);
  const LookupOptions options = {query.can_build ? Scope::kEverything : Scope::kPresentUserFiles,
                                 query.rejected,
                                 {},
                                 query.label,
                                 query.while_waiting};
  // The first look gives the reason for a miss. A later one would not see a damaged entry, since
  // the first has deleted it.
  Miss miss;
  if (local.fault) {
    miss = {"unusable cache", *local.fault};
  } else {
    Store store(local.directory);
    Lookup lookup = store.Find(query.key, query.environment, options);
    if (lookup.hit) return HitIn(std::move(store), std::move(*lookup.hit));
    miss = std::move(lookup.miss);
  }
  if (std::optional<Store> store = PrivateStoreIfMade()) {
    Lookup lookup = store->Find(query.key, query.environment, options);
    if (lookup.hit) return HitIn(std::move(*store), std::move(*lookup.hit));
  }
  if (on_miss == OnMiss::kReturn || !query.can_build)
    return Download(query, local, std::move(miss));

  Store store = ChooseWritableStore(local, query.key);
  Lookup lookup = store.FindOrLock(query.key, query.environment, options);
  if (lookup.hit) return HitIn(std::move(store), std::move(*lookup.hit));
  // Under the lock, so that of a machine's many processes only one asks the remote.
  Answer answer = Download(query, local, std::move(miss));
  if (!answer.module) {
    store.NoteMiss(answer.miss);
    answer.claim.emplace(std::move(store), local.directory, std::move(lookup.lock));
  }
  return answer;
}

Module Put(const Query& query, Answer& missed, Entry entry) {
  Claim& claim = missed.claim.value();
  std::string path = claim.Publish(entry);
  Upload(query, entry);
  return {Outcome::kMiss, claim.store(), std::move(path), std::move(entry), missed.miss};
}

Module PutForeign(const Query& query, const std::string& bytes, const Manifest& manifest,
                  const ForeignCheck& check, const std::optional<Miss>& miss) {
  Module module = StoreForeign(FindLocalTier(query.key), bytes, manifest, check, Outcome::kHit);
  if (miss) {
    module.outcome = Outcome::kMiss;
    module.miss = *miss;
    module.store.NoteMiss(*miss);
  }
  Upload(query, module.entry);
  return module;
}

Module KeepCopy(const std::string& key, const Entry& entry) {
  Query query;
  query.key = key;
  query.can_build = query.uses_remote = false;
  if (Answer answer = Get(query, OnMiss::kReturn); answer.module) return std::move(*answer.module);
  Entry copy = entry;
  copy.manifest.key = key;
  copy.manifest.kind = "copy";
  copy.manifest.inputs = {};
  copy.manifest.traits = {};
  return StoreForeign(FindLocalTier(key), Encode(copy), copy.manifest, {}, Outcome::kHit);
}

void CountIfHit(const Module& module) {
  if (module.is_hit())
    module.store.NoteHit(module.original.empty() ? module.path : module.original);
}

void CountMiss(const Query& query, const Miss& miss) {
  const LocalTier local = FindLocalTier(query.key);
  if (!local.fault) Store(local.directory).NoteMiss(miss);
}

std::string Restore(const Entry& entry) {
  const Store store = PrivateStore("the entry was evicted before it was loaded");
  std::string path = store.Publish(entry);
  store.TryToTrim(SizeLimit(), {path});
  return path;
}

}  // namespace hotjit::cache
