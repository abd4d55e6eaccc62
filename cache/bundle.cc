#include "cache/bundle.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "cache/digest.h"

namespace hotjit::cache {
namespace {

constexpr std::string_view kVersion = "1\n";

struct RecordHeader {
  Record type;
  uint64_t size;
  Digest check;
};
static_assert(sizeof(RecordHeader) == 32);

// The checksum covers the record's type too. Otherwise a flipped bit could turn an entry into a
// record of an unknown type, which readers skip.
Digest CheckOf(Record type, std::string_view bytes) {
  Digest check = Digest::Of(bytes);
  check.low ^= static_cast<uint64_t>(type);
  return check;
}

// The rename must not replace a link or a device.
std::string ResolveTarget(const std::string& path, const std::string& noun) {
  if (!std::filesystem::exists(path)) {
    // Otherwise the error would name the draft.
    if (access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) != 0)
      ThrowErrno("write", path);
    return path;
  }
  if (!std::filesystem::is_regular_file(path)) {
    throw std::invalid_argument("cannot write a " + noun + " to '" + path +
                                "': it is not a plain file");
  }
  return std::filesystem::canonical(path);
}

}  // namespace

BundleWriter::BundleWriter(const std::string& path, const BundleFormat& format)
    : format_(format),
      path_(ResolveTarget(path, format.noun)),
      draft_path_(path_ + "." + std::to_string(NowNs()) + ".part"),
      draft_(draft_path_) {}

BundleWriter::~BundleWriter() { unlink(draft_path_.c_str()); }

void BundleWriter::Add(Record type, std::string_view bytes) {
  if (records_++ == 0) draft_.Write(std::string(format_.magic).append(kVersion));
  const RecordHeader header{type, bytes.size(), CheckOf(type, bytes)};
  draft_.Write({reinterpret_cast<const char*>(&header), sizeof header});
  draft_.Write(bytes);
}

void BundleWriter::Finish() {
  Add(Record::kEnd, std::to_string(records_));
  draft_.Close();
  if (rename(draft_path_.c_str(), path_.c_str()) != 0) ThrowErrno("write", path_);
}

void ReadRecords(const InputFile& file, const BundleFormat& format,
                 const std::function<void(Record, const std::string&)>& visit) {
  const std::string noun = format.noun;
  const std::string_view magic = format.magic;
  const auto refuse = [&](const std::string& flaw) {
    throw std::invalid_argument("'" + file.path() + "' " + flaw);
  };
  if (file.Read(0, magic.size()) != magic) refuse("is not a hotjit " + noun);
  const uint64_t size = file.stamp().size;
  uint64_t offset = magic.size() + kVersion.size();
  if (size < offset) refuse("is cut short");
  if (file.Read(magic.size(), kVersion.size()) != kVersion) {
    refuse("is a " + noun + " from a later version of hotjit");
  }
  for (uint64_t records = 0;; ++records) {
    RecordHeader header{};
    const std::string header_bytes = file.Read(offset, sizeof header);
    if (header_bytes.size() < sizeof header || size - offset < sizeof header)
      refuse("is cut short");
    std::memcpy(&header, header_bytes.data(), sizeof header);
    offset += sizeof header;
    if (header.size > size - offset) refuse("is cut short");
    const std::string bytes = file.Read(offset, header.size);
    offset += header.size;
    if (CheckOf(header.type, bytes) != header.check) {
      refuse("is damaged: record " + std::to_string(records + 1) + " fails its checksum");
    }
    if (header.type != Record::kEnd) {
      visit(header.type, bytes);
      continue;
    }
    if (bytes != std::to_string(records)) refuse("is damaged: records are missing");
    if (offset != size) refuse("is damaged: it goes on after its end");
    return;
  }
}

void ReadBundle(const InputFile& file, const std::function<void(const std::string&)>& visit) {
  ReadRecords(file, kBundle, [&](Record type, const std::string& bytes) {
    if (type == Record::kEntry) visit(bytes);
  });
}

}  // namespace hotjit::cache
