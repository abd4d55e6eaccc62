#include "cache/remote/remote.h"

#include <algorithm>

#include "cache/digest.h"

namespace hotjit::cache::remote {
namespace {

using Purpose = Connection::Purpose;

std::string HashOf(const Remote::Tools& tools) {
  KeyBuilder hash;
  for (const auto& [tool, identity] : tools) hash.Add(tool, identity);
  return hash.Finish();
}

}  // namespace

std::optional<Remote> Remote::For(const std::string& key, std::function<void()> while_waiting) {
  const std::optional<Settings> settings = ReadSettings();
  if (!settings) return std::nullopt;
  return Remote(Connection::To(*settings), key, std::move(while_waiting));
}

std::vector<Listing> Remote::ReadList(Purpose purpose) {
  const auto start = Connection::Clock::now();
  const std::string name = NameOfList(key_);
  const auto object = connection_->Get(name, kMostListBytes, purpose, while_waiting_);
  try {
    if (object) return DecodeList(*object);
  } catch (const BadObject& flaw) {
    connection_->NoteBadDownload(name + " " + flaw.what(), start);
  }
  return {};
}

bool Remote::Offer(const Listing& listing, const Taker& take) {
  const auto start = Connection::Clock::now();
  const std::string name = NameOfEntry(key_, listing.hash);
  const auto object = connection_->Get(name, listing.size, Purpose::kDownload, while_waiting_);
  if (!object) return false;  // it has expired
  try {
    const std::string bytes = Unseal(*object, connection_->settings().secret);
    if (Digest::Of(bytes).Hex() != listing.hash) throw BadObject("holds another entry");
    const std::optional<Manifest> manifest = ParseManifest(bytes);
    if (!manifest) return false;  // a later version wrote it
    // A signature shows who built an entry, but not for which request: a signed entry could have
    // been copied under another key's name.
    if (manifest->key != key_ || manifest->kind != "module")
      throw BadObject("holds another module");
    return take(bytes, *manifest);
  } catch (const BadObject& flaw) {
    connection_->NoteBadDownload(name + " " + flaw.what(), start);
    return false;
  }
}

bool Remote::Fetch(const Tools* tools, const Taker& take) {
  bool has_other_tools = false;
  try {
    for (const Listing& listing : ReadList(Purpose::kDownload)) {
      if (tools != nullptr && listing.tools != HashOf(*tools)) {
        has_other_tools = true;
      } else if (Offer(listing, take)) {
        break;
      }
    }
  } catch (const TransferFailed&) {  // NOLINT(bugprone-empty-catch): it counts as a miss
  }
  return has_other_tools;
}

void Remote::Upload(const std::string& bytes, const Tools& tools) {
  const Settings& settings = connection_->settings();
  if (settings.is_read_only || !connection_->IsWorthTrying(Purpose::kUpload)) return;
  try {
    std::string object = Seal(bytes, settings.secret);
    const Listing ours{Digest::Of(bytes).Hex(), HashOf(tools), object.size()};
    if (ours.size > kMostEntryBytes) return;
    connection_->Put(NameOfEntry(key_, ours.hash), std::move(object), while_waiting_);
    // Of two machines that do this at once, one may lose its line. That costs one more build.
    std::vector<Listing> list = ReadList(Purpose::kUpload);
    std::erase_if(list, [&](const Listing& other) { return other.hash == ours.hash; });
    list.insert(list.begin(), ours);
    connection_->Put(NameOfList(key_), EncodeList(list), while_waiting_);
  } catch (const TransferFailed&) {  // NOLINT(bugprone-empty-catch): the build has succeeded
  }
}

}  // namespace hotjit::cache::remote
