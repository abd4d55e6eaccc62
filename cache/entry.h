// One file of the cache. docs/cache-format.md describes the format.
#ifndef HOTJIT_CACHE_ENTRY_H_
#define HOTJIT_CACHE_ENTRY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cache/files.h"
#include "cache/inputs.h"

namespace hotjit::cache {

inline constexpr uint32_t kFormatVersion = 1;

// What was asked for, as lists of words under headings. The cache does not look into them.
using Facts = std::map<std::string, std::vector<std::string>>;

// Enough to decide on a hit, and to rebuild the entry's row in the index.
struct Manifest {
  std::string key;
  std::string kind;  // as in CacheEntry
  std::string name;
  int64_t created_ns = 0;
  double build_seconds = 0;
  Inputs inputs;
  // Only a module has these, and none of the first release does.
  Facts request = {};
  std::vector<std::string> traits = {};  // by which the index finds it for a similar request
};

struct Entry {
  Manifest manifest;
  std::string payload;      // first in the file, so that the file itself can be loaded
  std::string description;  // the cache does not look into this or the next
  std::string attachments;
};

struct EntryParts {
  std::string_view payload;
  std::string_view description;
  std::string_view attachments;
};

std::string Encode(const Entry& entry);
// What follows the payload. With it, a large payload can be written without being copied.
std::string EncodeTail(const Entry& entry);
// For the bytes of a whole entry whose manifest could be read.
EntryParts PartsOf(std::string_view entry);

// These return nothing for content that is damaged, or that needs a later version of hotjit.
// ReadManifest reads only the end of the file. Given a path, it also returns nothing after an I/O
// error, where the others throw.
std::optional<Manifest> ReadManifest(const InputFile& file);
std::optional<Manifest> ReadManifest(const std::string& path);
// Not checked against the entry's hash, and so only for showing. Empty if it is no MessagePack.
std::string ReadDescription(const std::string& path);
// For the bytes of a whole entry that may come from anywhere.
std::optional<Manifest> ParseManifest(std::string_view entry);
// Takes what ParseManifest returned.
Entry DecodeEntry(std::string bytes, Manifest manifest);
// Takes what ReadManifest returned, and checks every byte against `digest`.
std::optional<Entry> ReadEntry(const InputFile& file, Manifest manifest, std::string_view digest);

// For the compiler process, which hands its inputs over.
std::string Encode(const Inputs& inputs);
Inputs DecodeInputs(std::string_view bytes);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_ENTRY_H_
