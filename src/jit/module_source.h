#ifndef HOTJIT_JIT_MODULE_SOURCE_H_
#define HOTJIT_JIT_MODULE_SOURCE_H_

#include <hotjit/compile_options.h>

#include <functional>
#include <optional>
#include <string>

#include "cache/store.h"
#include "src/jit/foreign_entry.h"
#include "src/jit/client/protocol.h"

namespace hotjit {

// The tools for a request, with its dialect's folders among the roots.
Toolchain ToolchainFor(const Request& request, const CompileOptions& options);

// Gets the entry for one request: from the cache, from whoever is building it, from the remote
// cache, or by building it.
class ModuleSource {
 public:
  explicit ModuleSource(const CompileOptions& options);
  // For another machine's job, which leaves the remote cache to that machine. `amend` sees each
  // reply of the compiler first.
  ModuleSource(const CompileOptions& options, Job job, std::string key,
               std::function<void(Reply&)> amend);

  // For a caller that has the terminal to itself.
  void HideProgress() { shows_progress_ = false; }

  // Throws CompileError if there is no entry and none can be built.
  cache::StoredEntry Get();
  // Like Get, but returns nothing where that would build, so that another machine can.
  std::optional<cache::StoredEntry> Find();
  // For what that machine sends back. Receive takes only what Judge has passed.
  Verdict Judge(const cache::Inputs& inputs) const;
  cache::StoredEntry Receive(const std::string& bytes, const cache::Manifest& manifest,
                             const Verdict& verdict, bool was_compiled);

  // Makes Get pass over an entry that it has returned.
  void Reject(const std::string& path, cache::Miss why);
  // For a new entry that is no better than a rejected one, or each try would add another.
  void DiscardIfRedundant(const std::string& path) const;
  // For an entry that was evicted just after Get. Returns the path of a copy.
  static std::string Restore(const cache::Entry& entry);
  // Counts the last Get, if it was a hit.
  void Accept(const std::string& path) const;

  // Whether `verbose` or the log wants what Say is given.
  bool has_listener() const;
  void Say(const std::string& message, const std::string& compiler_output = "") const;

  // The name, or the start of the key.
  std::string label() const;
  const std::string& key() const { return key_; }
  const CompileOptions& options() const { return options_; }
  const Job& job() const { return job_; }
  bool was_downloaded() const { return was_downloaded_; }
  const Toolchain& toolchain() const { return job_.toolchain; }
  // Why Get compiled. Empty if it did not.
  const std::string& miss_reason() const { return miss_reason_; }
  // Empty unless this process compiled.
  const std::string& stage_times() const { return stage_times_; }

 private:
  void Adopt(Request request);
  void OpenCache();
  // For a machine that cannot build. It looks under the key that the first release gave the
  // options.
  std::optional<cache::StoredEntry> FindByEarlierRules();
  std::optional<cache::StoredEntry> FindWithoutBuilding();
  bool CanBuild() const { return !is_compiling_forbidden_ && job_.toolchain.missing.empty(); }
  // Returns a hit. A miss goes to `miss_`.
  std::optional<cache::StoredEntry> TakeHit(cache::Lookup& lookup, const cache::Store& store);
  std::optional<cache::StoredEntry> FindHere();
  std::optional<cache::StoredEntry> Download();
  void Upload(const cache::Entry& entry) const;
  cache::StoredEntry Keep(const std::string& bytes, const cache::Manifest& manifest,
                          const Verdict& verdict);
  [[noreturn]] void RefuseToBuild() const;
  cache::Store ChooseWritableStore() const;
  cache::StoredEntry Build(cache::Store store);
  cache::Entry Compile(const cache::Store& store);

  const CompileOptions& options_;
  Job job_;
  std::string key_;
  std::function<void(Reply&)> amend_;    // set only for another machine's job
  std::optional<CompileError> refusal_;  // of options that only earlier rules accept
  bool is_compiling_forbidden_ = false;
  std::string directory_;                // of the configured cache
  std::optional<std::string> unusable_;  // why nothing may be loaded from there
  cache::LookupOptions lookup_options_;
  std::optional<cache::Store> hit_in_;
  std::optional<cache::Store> built_in_;
  cache::Miss miss_;
  std::string miss_reason_;
  std::string stage_times_;
  bool was_downloaded_ = false;
  bool shows_progress_ = true;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_SOURCE_H_
