#include "cache/entry.h"

#include <array>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <system_error>

#include "cache/digest.h"
#include "cache/input_tables.h"
#include "cache/layout.h"

namespace hotjit::cache {

using nlohmann::json;

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): found by the JSON library
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inputs, tools)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Manifest, key, kind, name, created_ns, build_seconds, inputs)
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

namespace {

constexpr std::array<char, 12> kMagic = {'h', 'o', 't', 'j', 'i', 't',
                                         '-', 'e', 'n', 't', 'r', 'y'};

struct Footer {
  uint64_t payload_size;
  uint64_t description_size;
  uint64_t attachments_size;
  uint64_t manifest_size;
  Digest manifest_digest;
  uint32_t version;
  std::array<char, 12> magic;
};
static_assert(sizeof(Footer) == 64 && std::endian::native == std::endian::little);

std::string Pack(const json& value) {
  std::string bytes;
  json::to_msgpack(value, bytes);
  return bytes;
}

std::optional<Footer> ParseFooter(std::string_view tail, uint64_t file_size) {
  Footer footer{};
  if (tail.size() < sizeof footer) return std::nullopt;
  std::memcpy(&footer, tail.data() + tail.size() - sizeof footer, sizeof footer);
  uint64_t rest = file_size - sizeof footer;
  for (const uint64_t size : {footer.payload_size, footer.description_size, footer.attachments_size,
                              footer.manifest_size}) {
    if (size > rest) return std::nullopt;
    rest -= size;
  }
  if (rest != 0 || footer.magic != kMagic || footer.version != kFormatVersion) return std::nullopt;
  return footer;
}

// The parser recurses, so deep nesting would overflow the stack. It also converts any number to
// any other, which is undefined for a fraction out of range.
class ShapeCheck : public json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t value, const string_t& /*text*/) override {
    return value >= 0 && value < 0x1p63;
  }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(string_t& /*value*/) override { return true; }
  bool start_object(size_t /*size*/) override { return ++depth_ < kDeepest; }
  bool end_object() override { return depth_-- > 0; }
  bool start_array(size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }
  bool parse_error(size_t /*offset*/, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    return false;
  }

 private:
  static constexpr int kDeepest = 32;
  int depth_ = 0;
};

std::optional<Manifest> Unpack(std::string_view bytes, const Footer& footer, bool is_foreign) {
  if (Digest::Of(bytes) != footer.manifest_digest) return std::nullopt;
  Inputs inputs;
  const std::optional<std::string_view> packed = UnpackTables(bytes, inputs);
  ShapeCheck check;
  if (!packed || (is_foreign && !json::sax_parse(*packed, &check, json::input_format_t::msgpack))) {
    return std::nullopt;
  }
  try {
    const json fields = json::from_msgpack(*packed);
    // A later version lists here what a reader must understand. Other new fields can be ignored.
    if (fields.contains("requires") && !fields["requires"].empty()) return std::nullopt;
    auto manifest = fields.get<Manifest>();
    if (!IsHash(manifest.key)) return std::nullopt;
    if (fields.contains("request")) fields["request"].get_to(manifest.request);
    if (fields.contains("traits")) fields["traits"].get_to(manifest.traits);
    inputs.tools = std::move(manifest.inputs.tools);
    manifest.inputs = std::move(inputs);
    return manifest;
  } catch (const json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::string Encode(const Entry& entry) { return entry.payload + EncodeTail(entry); }

std::string EncodeTail(const Entry& entry) {
  json fields = entry.manifest;
  if (!entry.manifest.request.empty()) fields["request"] = entry.manifest.request;
  if (!entry.manifest.traits.empty()) fields["traits"] = entry.manifest.traits;
  const std::string manifest = PackTables(entry.manifest.inputs) + Pack(fields);
  const Footer footer{entry.payload.size(),
                      entry.description.size(),
                      entry.attachments.size(),
                      manifest.size(),
                      Digest::Of(manifest),
                      kFormatVersion,
                      kMagic};
  std::string bytes;
  bytes.reserve(footer.description_size + footer.attachments_size + footer.manifest_size +
                sizeof footer);
  bytes.append(entry.description).append(entry.attachments).append(manifest);
  return bytes.append(reinterpret_cast<const char*>(&footer), sizeof footer);
}

std::optional<Manifest> ReadManifest(const InputFile& file) {
  const uint64_t size = file.stamp().size;
  if (size < sizeof(Footer)) return std::nullopt;
  const uint64_t footer_offset = size - sizeof(Footer);
  const std::optional<Footer> footer = ParseFooter(file.Read(footer_offset, sizeof(Footer)), size);
  if (!footer) return std::nullopt;
  return Unpack(file.Read(footer_offset - footer->manifest_size, footer->manifest_size), *footer,
                /*is_foreign=*/false);
}

std::optional<Manifest> ReadManifest(const std::string& path) {
  try {
    const std::optional<InputFile> file = InputFile::Open(path);
    return file ? ReadManifest(*file) : std::nullopt;
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

std::string ReadDescription(const std::string& path) {
  const std::optional<InputFile> file = InputFile::Open(path);
  const uint64_t size = file ? file->stamp().size : 0;
  if (size < sizeof(Footer)) return "";
  const auto footer = ParseFooter(file->Read(size - sizeof(Footer), sizeof(Footer)), size);
  const std::string bytes =
      footer ? file->Read(footer->payload_size, footer->description_size) : "";
  ShapeCheck check;
  return json::sax_parse(bytes, &check, json::input_format_t::msgpack) ? bytes : "";
}

std::optional<Manifest> ParseManifest(std::string_view entry) {
  const std::optional<Footer> footer = ParseFooter(entry, entry.size());
  if (!footer) return std::nullopt;
  const std::string_view bytes =
      entry.substr(entry.size() - sizeof(Footer) - footer->manifest_size, footer->manifest_size);
  return Unpack(bytes, *footer, /*is_foreign=*/true);
}

EntryParts PartsOf(std::string_view entry) {
  const Footer footer = ParseFooter(entry, entry.size()).value();
  return {entry.substr(0, footer.payload_size),
          entry.substr(footer.payload_size, footer.description_size),
          entry.substr(footer.payload_size + footer.description_size, footer.attachments_size)};
}

Entry DecodeEntry(std::string bytes, Manifest manifest) {
  const EntryParts parts = PartsOf(bytes);
  Entry entry;
  entry.manifest = std::move(manifest);
  entry.description = parts.description;
  entry.attachments = parts.attachments;
  bytes.resize(parts.payload.size());
  entry.payload = std::move(bytes);
  return entry;
}

std::optional<Entry> ReadEntry(const InputFile& file, Manifest manifest, std::string_view digest) {
  std::string bytes = file.ReadAll();
  if (!ParseFooter(bytes, bytes.size()) || Digest::Of(bytes).Hex() != digest) return std::nullopt;
  return DecodeEntry(std::move(bytes), std::move(manifest));
}

std::string Encode(const Inputs& inputs) { return PackTables(inputs) + Pack(inputs); }

Inputs DecodeInputs(std::string_view bytes) {
  Inputs inputs;
  json::from_msgpack(UnpackTables(bytes, inputs).value()).get_to(inputs);
  return inputs;
}

}  // namespace hotjit::cache
