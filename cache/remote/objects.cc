#include "cache/remote/objects.h"

#include <algorithm>
#include <sstream>

#include "cache/digest.h"
#include "cache/layout.h"
#include "cache/remote/crypto.h"

namespace hotjit::cache::remote {
namespace {

constexpr std::string_view kMagic = "hotjit-remote 1";
constexpr std::string_view kUnsigned = "unsigned";
constexpr size_t kMostListings = 16;

std::string_view TakeLine(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos) throw BadObject("is damaged");
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

}  // namespace

// The names are flat, since many servers make no folders for a PUT.
std::string NameOfList(const std::string& key) { return "v1-" + key + ".list"; }

std::string NameOfEntry(const std::string& key, const std::string& hash) {
  return "v1-" + key + "-" + hash + ".entry";
}

// A list is not signed. It can only point at entries, each of which is.
std::string EncodeList(const std::vector<Listing>& list) {
  std::string text;
  for (size_t i = 0; i < std::min(list.size(), kMostListings); ++i) {
    text += list[i].hash + " " + list[i].tools + " " + std::to_string(list[i].size) + "\n";
  }
  return Seal(text, "");
}

std::vector<Listing> DecodeList(std::string_view object) {
  const std::string content = Unseal(object, "");
  std::vector<Listing> list;
  for (std::string_view rest = content; !rest.empty() && list.size() < kMostListings;) {
    std::istringstream line{std::string(TakeLine(rest))};
    Listing& listing = list.emplace_back();
    if (!(line >> listing.hash >> listing.tools >> listing.size) || !IsHash(listing.hash) ||
        !IsHash(listing.tools) || listing.size > kMostEntryBytes) {
      throw BadObject("is damaged");
    }
  }
  return list;
}

std::string Seal(std::string_view content, const std::string& secret) {
  const std::string signed_part =
      (secret.empty() ? std::string(kUnsigned) : HmacSha256(secret, content))
          .append("\n")
          .append(content);
  return std::string(kMagic) + "\n" + Digest::Of(signed_part).Hex() + "\n" + signed_part;
}

std::string Unseal(std::string_view object, const std::string& secret) {
  if (TakeLine(object) != kMagic) throw BadObject("is damaged");
  const std::string_view checksum = TakeLine(object);
  if (checksum != Digest::Of(object).Hex()) throw BadObject("is damaged");
  const std::string_view signature = TakeLine(object);
  if (secret.empty()) return std::string(object);
  if (signature == kUnsigned) throw BadObject("is unsigned, and HOTJIT_REMOTE_SECRET is set");
  if (!IsSameSignature(signature, HmacSha256(secret, object))) {
    throw BadObject("has a signature that does not match HOTJIT_REMOTE_SECRET");
  }
  return std::string(object);
}

}  // namespace hotjit::cache::remote
