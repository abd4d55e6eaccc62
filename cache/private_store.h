// The stand-in for a cache that cannot be used: a temporary folder that ends with this process.
#ifndef HOTJIT_CACHE_PRIVATE_STORE_H_
#define HOTJIT_CACHE_PRIVATE_STORE_H_

#include <optional>
#include <string>

#include "cache/store.h"

namespace hotjit::cache {

// Makes it on first use. Throws std::runtime_error, with `problem`, if no temporary folder will do.
Store PrivateStore(const std::string& problem);
// Likewise, and prints `problem` unless that was done for `directory` before.
Store PrivateStoreInsteadOf(const std::string& directory, const std::string& problem);
std::optional<Store> PrivateStoreIfMade();

// Remembers that a build ran out of room or rights in `directory`, so that later builds of this
// process go straight to the private store.
void GiveUpWriting(const std::string& directory);
bool HasGivenUpWriting(const std::string& directory);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_PRIVATE_STORE_H_
