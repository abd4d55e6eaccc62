// The cache as the rest of hotjit uses it. Behind Get and Put are three tiers, in this order:
//
//   local    the folder that the user configured
//   private  a temporary folder of this process, for when the local one cannot be used
//   remote   HOTJIT_REMOTE, which machines share
#ifndef HOTJIT_CACHE_TIERS_H_
#define HOTJIT_CACHE_TIERS_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "cache/claim.h"
#include "cache/foreign_inputs.h"
#include "cache/store.h"

namespace hotjit::cache {

struct Query {
  std::string key;
  Environment environment;
  // When false, an imported entry hits even if the compiler that built it is not installed here.
  bool can_build = true;
  bool uses_remote = true;
  // What to call the build, in the notice that another process is being waited for.
  std::string label;
  // Called during any wait. An exception from it ends the wait.
  std::function<void()> while_waiting;
  // The paths of entries that an earlier Get returned and that proved useless, each with the
  // reason.
  std::map<std::string, Miss> rejected;
};

enum class Outcome : uint8_t { kHit, kRemoteHit, kMiss };

// An entry in the local or the private tier, and how it came to be there.
struct Module {
  Outcome outcome;
  Store store;
  std::string path;
  Entry entry;
  Miss miss = {};             // why it had to be built, for kMiss
  std::string original = {};  // if `path` is an edited copy, the path of the entry that was found

  bool is_hit() const { return outcome != Outcome::kMiss; }
};

struct Answer {
  std::optional<Module> module;
  // The rest is for a miss.
  Miss miss = {};
  std::optional<Claim> claim = {};
};

enum class OnMiss : uint8_t {
  kReturn,
  // If the query can build: wait for any process that is building the key, and if that gives no
  // entry, count the miss and return a claim.
  kClaim,
};

// Looks in each tier for an entry whose inputs are unchanged. A remote's entry is copied here.
Answer Get(const Query& query, OnMiss on_miss);

// Stores and uploads what was built under the claim of `missed`.
Module Put(const Query& query, Answer& missed, Entry entry);

// Stores and uploads a whole, verified entry that another machine built, and whose inputs passed
// `check`. With a `miss`, it counts as built for this query, and without one as a hit.
Module PutForeign(const Query& query, const std::string& bytes, const Manifest& manifest,
                  const ForeignCheck& check, const std::optional<Miss>& miss);

// Stores an entry under a key that no request has, unless it is there already. It has no inputs,
// and stays on this machine.
Module KeepCopy(const std::string& key, const Entry& entry);

// Get counts no hit, since the caller may yet reject the entry. This does nothing for a miss.
void CountIfHit(const Module& module);
// For a miss that will not be built.
void CountMiss(const Query& query, const Miss& miss);

// Writes an entry that was evicted after Get into the private tier, and returns its new path.
std::string Restore(const Entry& entry);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_TIERS_H_
