// What a remote holds: for each key, some entries and a list of them. docs/cache-format.md has
// more.
#ifndef HOTJIT_CACHE_REMOTE_OBJECTS_H_
#define HOTJIT_CACHE_REMOTE_OBJECTS_H_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace hotjit::cache::remote {

inline constexpr uint64_t kMostListBytes = 4 << 10;
inline constexpr uint64_t kMostEntryBytes = 1 << 30;

// A download that must not be used. Its message is printed after the object's name.
class BadObject : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One line of a list.
struct Listing {
  std::string hash;   // of the entry
  std::string tools;  // a hash of their identities, which saves useless downloads
  uint64_t size = 0;  // of the object
};

std::string NameOfList(const std::string& key);
std::string NameOfEntry(const std::string& key, const std::string& hash);

// The newest comes first, and the oldest are left out of a long list.
std::string EncodeList(const std::vector<Listing>& list);
std::vector<Listing> DecodeList(std::string_view object);

// Puts a checksum in front of `content`, and with a secret, a signature.
std::string Seal(std::string_view content, const std::string& secret);
std::string Unseal(std::string_view object, const std::string& secret);

}  // namespace hotjit::cache::remote

#endif  // HOTJIT_CACHE_REMOTE_OBJECTS_H_
