#ifndef HOTJIT_JIT_MODULE_SOURCE_H_
#define HOTJIT_JIT_MODULE_SOURCE_H_

#include <hotjit/compile_options.h>

#include <optional>
#include <string>

#include "cache/store.h"
#include "src/jit/protocol.h"

namespace hotjit {

// Gets the entry for one request: from the cache, from whoever is building it, or by building it.
class ModuleSource {
 public:
  explicit ModuleSource(const CompileOptions& options);

  // Throws CompileError if there is no entry and none can be built.
  cache::StoredEntry Get();
  // Makes Get pass over an entry that it has returned.
  void Reject(const std::string& path, cache::Miss why);
  // For a new entry that is no better than a rejected one, or each try would add another.
  void DiscardIfRedundant(const std::string& path) const;
  // For an entry that was evicted just after Get. Returns the path of a copy.
  static std::string Restore(const cache::Entry& entry);
  // Counts the last Get, if it was a hit.
  void Accept(const std::string& path) const;

  const std::string& key() const { return key_; }
  const Toolchain& toolchain() const { return job_.toolchain; }
  // Why Get compiled. Empty if it did not.
  const std::string& miss_reason() const { return miss_reason_; }

 private:
  cache::Store ChooseWritableStore() const;
  cache::StoredEntry Build(cache::Store store);
  cache::Entry Compile(const cache::Store& store);

  const CompileOptions& options_;
  Job job_;
  std::string key_;
  bool is_compiling_forbidden_;
  std::string directory_;                // of the configured cache
  std::optional<std::string> unusable_;  // why nothing may be loaded from there
  cache::LookupOptions lookup_options_;
  std::optional<cache::Store> hit_in_;
  std::optional<cache::Store> built_in_;
  std::string miss_reason_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_SOURCE_H_
