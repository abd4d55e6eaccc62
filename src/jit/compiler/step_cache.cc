#include "src/jit/compiler/step_cache.h"

namespace hotjit::compiler {

std::optional<cache::Entry> StepCache::Take(cache::Lookup& lookup) const {
  if (!lookup.hit) return std::nullopt;
  store_.NoteHit(lookup.hit->path);
  return std::move(lookup.hit->entry);
}

std::optional<cache::Entry> StepCache::Find(const std::string& key) const {
  cache::Lookup lookup = store_.Find(key, environment_);
  return Take(lookup);
}

std::optional<cache::Entry> StepCache::FindOrLock(const std::string& key, const std::string& name) {
  cache::LookupOptions options;
  options.label = "'" + name + "'";
  cache::Lookup lookup = store_.FindOrLock(key, environment_, options);
  lock_ = std::move(lookup.lock);
  since_miss_ = {};
  return Take(lookup);
}

void StepCache::Put(cache::Entry entry) const {
  entry.manifest.created_ns = cache::NowNs();
  entry.manifest.build_seconds = since_miss_.seconds();
  entry.manifest.inputs.tools = environment_.tools;
  store_.Publish(entry);
}

}  // namespace hotjit::compiler
