// Reads the input as a whole entry, as a manifest under a valid footer, and as edits to a real one.
#include "cache/entry.h"
#include "cache/layout.h"
#include "tests/fuzz/fuzzing.h"

namespace hotjit::fuzz {
namespace {

constexpr size_t kFooterSize = 64;

// No fuzzer can guess a checksum.
std::string UnderValidFooter(const std::string& manifest) {
  return manifest + std::string(24, '\0') + BytesOf(uint64_t{manifest.size()}) +
         BytesOf(cache::Digest::Of(manifest)) + BytesOf(cache::kFormatVersion) + "hotjit-entry";
}

std::string EditedManifest(std::string_view edits) {
  static const std::string kReal = [] {
    const cache::Inputs inputs{{{"compiler", "1"}},
                               {{"$GPU/a.h", {1, 2, 3, 4}, {5, 6}}},
                               {{"/none", {}, cache::NameList("b.h/c.h/")}}};
    const std::string entry =
        Encode(cache::Entry{{std::string(32, 'a'), "module", "name", 1, 0.5, inputs}, "", "", ""});
    return entry.substr(0, entry.size() - kFooterSize);
  }();
  std::string manifest = kReal;
  for (; edits.size() >= 3; edits.remove_prefix(3)) {
    const size_t at = static_cast<uint8_t>(edits[0]) % (manifest.size() + 1);
    manifest.replace(at, edits[1] & 3, (edits[1] & 4) == 0 ? 1 : 0, edits[2]);
  }
  return manifest;
}

// Whatever an import accepts, a lookup must be able to read.
void Examine(const std::string& bytes) {
  const std::optional<cache::Manifest> imported = cache::ParseManifest(bytes);
  if (!imported) return;
  Require(cache::IsHash(imported->key));
  const cache::InputFile file = AsFile(bytes);
  const std::optional<cache::Manifest> found = cache::ReadManifest(file);
  Require(found && found->key == imported->key);
  Require(cache::ReadEntry(file, *found, cache::Digest::Of(bytes).Hex()).has_value());
  for (const cache::FileInput& input : found->inputs.files) cache::IsToolchainPath(input.path);
}

}  // namespace
}  // namespace hotjit::fuzz

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  namespace fuzz = hotjit::fuzz;
  const std::string input(data, size);
  hotjit::cache::ReadManifest(fuzz::AsFile(input));
  fuzz::Examine(input);
  fuzz::Examine(fuzz::UnderValidFooter(input));
  fuzz::Examine(fuzz::UnderValidFooter(fuzz::EditedManifest(input)));
  return 0;
}
