#include "cache/elf_paths.h"

#include <elf.h>

#include <cstring>
#include <map>

#include "src/support/text.h"

namespace hotjit::cache {
namespace {

constexpr std::string_view kRoomPrefix = "hotjit_room_for_paths";
constexpr size_t kRoomBytes = 4096;

// Reads zeros past the end, and writes nothing there.
class Image {
 public:
  explicit Image(std::string bytes) : bytes_(std::move(bytes)) {}

  template <class Struct>
  Struct Get(uint64_t offset) const {
    Struct value{};
    if (Holds(offset, sizeof value)) std::memcpy(&value, &bytes_[offset], sizeof value);
    return value;
  }
  void Put(uint64_t offset, std::string_view bytes) {
    if (Holds(offset, bytes.size())) bytes.copy(&bytes_[offset], bytes.size());
  }
  template <class Struct>
  void PutStruct(uint64_t offset, const Struct& value) {
    Put(offset, {reinterpret_cast<const char*>(&value), sizeof value});
  }

  Elf64_Shdr SectionAt(size_t index) const {
    return Get<Elf64_Shdr>(Get<Elf64_Ehdr>(0).e_shoff + index * sizeof(Elf64_Shdr));
  }
  Elf64_Shdr SectionOf(uint32_t type) const {
    for (size_t i = 0; i < Get<Elf64_Ehdr>(0).e_shnum; ++i) {
      const Elf64_Shdr section = SectionAt(i);
      if (section.sh_type == type && Holds(section.sh_offset, section.sh_size)) return section;
    }
    return {};
  }
  std::string ContentOf(const Elf64_Shdr& section) const {
    return bytes_.substr(std::min<size_t>(section.sh_offset, bytes_.size()), section.sh_size);
  }
  std::string Take() { return std::move(bytes_); }

 private:
  bool Holds(uint64_t offset, uint64_t size) const {
    return offset <= bytes_.size() && size <= bytes_.size() - offset;
  }

  std::string bytes_;
};

// The table of versions names each library again.
void RenameInVersions(Image& image, const std::map<uint64_t, uint64_t>& new_names) {
  const Elf64_Shdr table = image.SectionOf(SHT_GNU_verneed);
  for (uint64_t at = 0, step = 1; step != 0 && at < table.sh_size; at += step) {
    auto library = image.Get<Elf64_Verneed>(table.sh_offset + at);
    if (new_names.contains(library.vn_file)) library.vn_file = new_names.at(library.vn_file);
    image.PutStruct(table.sh_offset + at, library);
    step = library.vn_next;
  }
}

}  // namespace

std::string NameOfRoomForPaths() { return std::string(kRoomPrefix) + std::string(kRoomBytes, '_'); }

bool RewritePaths(std::string& library,
                  const std::function<void(std::vector<std::string>&)>& edit_run_path,
                  const std::function<std::string(const std::string&)>& move_library) {
  Image image(library);
  const Elf64_Shdr dynamic = image.SectionOf(SHT_DYNAMIC);
  const Elf64_Shdr table = image.SectionAt(dynamic.sh_link);
  const std::string strings = image.ContentOf(table);
  const size_t room = strings.find(kRoomPrefix) + kRoomPrefix.size();
  // The library may have been rewritten before, so every path goes into the room anew.
  std::string paths(1, '\0');
  std::map<uint64_t, uint64_t> new_names;
  bool has_changed = false;
  for (uint64_t at = 0; at < dynamic.sh_size; at += sizeof(Elf64_Dyn)) {
    auto entry = image.Get<Elf64_Dyn>(dynamic.sh_offset + at);
    const bool is_run_path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
    if ((!is_run_path && entry.d_tag != DT_NEEDED) || entry.d_un.d_val >= strings.size()) continue;
    const std::string old_text = &strings[entry.d_un.d_val];
    if (!is_run_path && !old_text.starts_with('/')) continue;
    std::vector<std::string> folders = Split(old_text, ":");
    if (is_run_path) edit_run_path(folders);
    const std::string text = is_run_path ? Join(folders, ":") : move_library(old_text);
    has_changed |= is_run_path ? folders != Split(old_text, ":") : text != old_text;
    new_names[entry.d_un.d_val] = room + paths.size();
    entry.d_un.d_val = room + paths.size();
    image.PutStruct(dynamic.sh_offset + at, entry);
    paths += text + '\0';
  }
  if (!has_changed) return true;
  if (strings.find(kRoomPrefix) == std::string::npos || paths.size() > kRoomBytes) return false;
  paths.resize(kRoomBytes);
  image.Put(table.sh_offset + room, paths);
  RenameInVersions(image, new_names);
  library = image.Take();
  return true;
}

}  // namespace hotjit::cache
