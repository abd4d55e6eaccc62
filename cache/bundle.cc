#include "cache/bundle.h"

#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <stdexcept>

#include "cache/digest.h"

namespace hotjit::cache {
namespace {

constexpr std::string_view kMagic = "hotjit-bundle ";
constexpr std::string_view kVersion = "1\n";
constexpr uint64_t kEntryRecord = 1;
constexpr uint64_t kEndRecord = 2;

struct RecordHeader {
  uint64_t type;
  uint64_t size;
  Digest check;
};
static_assert(sizeof(RecordHeader) == 32);

// The checksum covers the record's type too. Otherwise a flipped bit could turn an entry into a
// record of an unknown type, which readers skip.
Digest CheckOf(uint64_t type, std::string_view bytes) {
  Digest check = Digest::Of(bytes);
  check.low ^= type;
  return check;
}

// The rename must not replace a link or a device.
std::string ResolveTarget(const std::string& path) {
  if (!std::filesystem::exists(path)) return path;
  if (!std::filesystem::is_regular_file(path)) {
    throw std::invalid_argument("cannot write a bundle to '" + path + "': it is not a plain file");
  }
  return std::filesystem::canonical(path);
}

}  // namespace

BundleWriter::BundleWriter(const std::string& path)
    : path_(ResolveTarget(path)),
      draft_path_(path_ + "." + std::to_string(NowNs()) + ".part"),
      draft_(draft_path_) {}

BundleWriter::~BundleWriter() { unlink(draft_path_.c_str()); }

void BundleWriter::AddRecord(uint64_t type, std::string_view bytes) {
  if (records_++ == 0) draft_.Write(std::string(kMagic).append(kVersion));
  const RecordHeader header{type, bytes.size(), CheckOf(type, bytes)};
  draft_.Write({reinterpret_cast<const char*>(&header), sizeof header});
  draft_.Write(bytes);
}

void BundleWriter::AddEntry(std::string_view bytes) { AddRecord(kEntryRecord, bytes); }

void BundleWriter::Finish() {
  AddRecord(kEndRecord, std::to_string(records_));
  draft_.Close();
  if (rename(draft_path_.c_str(), path_.c_str()) != 0) ThrowErrno("write", path_);
}

void ReadBundle(const InputFile& file, const std::function<void(const std::string&)>& visit) {
  const auto refuse = [&](const std::string& flaw) {
    throw std::invalid_argument("'" + file.path() + "' " + flaw);
  };
  if (file.Read(0, kMagic.size()) != kMagic) refuse("is not a hotjit bundle");
  const uint64_t size = file.stamp().size;
  uint64_t offset = kMagic.size() + kVersion.size();
  if (size < offset) refuse("is cut short");
  if (file.Read(kMagic.size(), kVersion.size()) != kVersion) {
    refuse("is a bundle from a later version of hotjit");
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
    if (header.type == kEntryRecord) visit(bytes);
    if (header.type != kEndRecord) continue;
    if (bytes != std::to_string(records)) refuse("is damaged: records are missing");
    if (offset != size) refuse("is damaged: it goes on after its end");
    return;
  }
}

}  // namespace hotjit::cache
