#include "cache/input_tables.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <string_view>

namespace hotjit::cache {
namespace {

static_assert(sizeof(Stamp) == 32 && sizeof(Digest) == 16);

class Writer {
 public:
  template <class Value>
  void Put(const Value& value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void PutText(std::string_view text) {
    // A NUL ends a name in the tables. Nothing is lost by cutting there, since system calls do the
    // same.
    bytes_.append(text.substr(0, text.find('\0'))).push_back('\0');
  }
  // Most of a path is the same as in the one before it.
  void PutPath(std::string_view path) {
    const size_t common = std::ranges::mismatch(path, previous_).in1 - path.begin();
    const auto reused = static_cast<uint8_t>(std::min<size_t>(common, UINT8_MAX));
    Put(reused);
    PutText(path.substr(reused));
    previous_ = path;
  }
  std::string Finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
  std::string_view previous_;
};

// Throws std::out_of_range at the end of the bytes.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  template <class Value>
  Value Take() {
    Value value{};
    std::memcpy(&value, TakeBytes(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view TakeText() {
    const std::string_view text = TakeBytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return text;
  }
  const std::string& TakePath() {
    path_.erase(Take<uint8_t>());
    return path_ += TakeText();
  }

  std::string_view TakeBytes(size_t count) {
    if (count > rest_.size()) throw std::out_of_range("a table of inputs is cut short");
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }

 private:
  std::string_view rest_;
  std::string path_;
};

}  // namespace

std::string PackTables(const Inputs& inputs) {
  Writer writer;
  const auto put_files = [&](Aspect aspect) {
    writer.Put(static_cast<uint32_t>(std::ranges::count(inputs.files, aspect, &FileInput::aspect)));
    for (const FileInput& file : inputs.files) {
      if (file.aspect != aspect) continue;
      writer.PutPath(file.path);
      writer.Put(file.stamp);
      writer.Put(file.content);
    }
  };
  put_files(Aspect::kContent);
  writer.Put(static_cast<uint32_t>(inputs.absent.size()));
  for (const AbsentInputs& absent : inputs.absent) {
    writer.PutPath(absent.directory);
    writer.Put(absent.stamp);
    writer.PutText(absent.names.text());
  }
  const auto needs_more_tables = [](const FileInput& file) {
    return file.aspect != Aspect::kContent;
  };
  if (std::ranges::any_of(inputs.files, needs_more_tables)) {
    put_files(Aspect::kInterface);
    put_files(Aspect::kIsFolder);
  }
  std::string tables = writer.Finish();
  const uint64_t size = tables.size();
  return tables.insert(0, reinterpret_cast<const char*>(&size), sizeof size);
}

std::optional<std::string_view> UnpackTables(std::string_view bytes, Inputs& inputs) try {
  Reader whole(bytes);
  Reader reader(whole.TakeBytes(whole.Take<uint64_t>()));
  inputs.files.reserve(reader.rest().size() / (sizeof(Stamp) + sizeof(Digest)));
  const auto take_files = [&](Aspect aspect) {
    for (auto left = reader.Take<uint32_t>(); left > 0; --left) {
      inputs.files.push_back(
          {reader.TakePath(), reader.Take<Stamp>(), reader.Take<Digest>(), aspect});
    }
  };
  take_files(Aspect::kContent);
  for (auto left = reader.Take<uint32_t>(); left > 0; --left) {
    inputs.absent.push_back({reader.TakePath(), reader.Take<Stamp>(), NameList(reader.TakeText())});
  }
  if (!reader.rest().empty()) {
    take_files(Aspect::kInterface);
    take_files(Aspect::kIsFolder);
  }
  return whole.rest();
} catch (const std::out_of_range&) {
  return std::nullopt;
}

}  // namespace hotjit::cache
