// A file of checksummed records, which carries entries between machines. Bundles and module files
// are its two formats, and docs/cache-format.md describes them.
#ifndef HOTJIT_CACHE_BUNDLE_H_
#define HOTJIT_CACHE_BUNDLE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "cache/files.h"

namespace hotjit::cache {

struct BundleFormat {
  std::string_view magic;
  const char* noun;
};
inline constexpr BundleFormat kBundle = {"hotjit-bundle ", "bundle"};
inline constexpr BundleFormat kModuleFile = {"hotjit-module ", "module file"};

enum class Record : uint64_t { kEntry = 1, kEnd = 2, kContents = 3 };

// The file appears at `path`, whole, on Finish.
class BundleWriter {
 public:
  explicit BundleWriter(const std::string& path, const BundleFormat& format = kBundle);
  BundleWriter(const BundleWriter&) = delete;
  BundleWriter& operator=(const BundleWriter&) = delete;
  ~BundleWriter();

  void Add(Record type, std::string_view bytes);
  void Finish();

 private:
  BundleFormat format_;
  std::string path_;
  std::string draft_path_;
  OutputFile draft_;
  uint64_t records_ = 0;
};

// Passes on each record that matches its checksum. Throws std::invalid_argument at the first flaw.
void ReadRecords(const InputFile& file, const BundleFormat& format,
                 const std::function<void(Record, const std::string&)>& visit);
// Likewise, for a bundle's entries.
void ReadBundle(const InputFile& file, const std::function<void(const std::string&)>& visit);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_BUNDLE_H_
