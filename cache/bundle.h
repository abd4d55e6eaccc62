// One file that carries entries between machines. docs/cache-format.md describes it.
#ifndef HOTJIT_CACHE_BUNDLE_H_
#define HOTJIT_CACHE_BUNDLE_H_

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "cache/files.h"

namespace hotjit::cache {

// The bundle appears at `path`, whole, on Finish.
class BundleWriter {
 public:
  explicit BundleWriter(const std::string& path);
  BundleWriter(const BundleWriter&) = delete;
  BundleWriter& operator=(const BundleWriter&) = delete;
  ~BundleWriter();

  void AddEntry(std::string_view bytes);
  void Finish();

 private:
  void AddRecord(uint64_t type, std::string_view bytes);

  std::string path_;
  std::string draft_path_;
  OutputFile draft_;
  uint64_t records_ = 0;
};

// Passes on each entry that matches its checksum. Throws std::invalid_argument at the first flaw.
void ReadBundle(const InputFile& file, const std::function<void(const std::string&)>& visit);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_BUNDLE_H_
