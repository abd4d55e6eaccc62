#include "src/jit/toolkits/binary_identity.h"

#include <elf.h>

#include <cstring>

#include "cache/digest.h"
#include "cache/files.h"

namespace hotjit {
namespace {

// Reads zeros past the end.
template <class Struct>
Struct StructAt(const std::string& bytes, size_t offset) {
  Struct value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

size_t Padded(size_t size) { return (size + 3) / 4 * 4; }

std::string ReadBuildId(const cache::InputFile& file) {
  const auto header = StructAt<Elf64_Ehdr>(file.Read(0, sizeof(Elf64_Ehdr)), 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return "";
  const std::string segments = file.Read(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
  for (size_t offset = 0; offset < segments.size(); offset += sizeof(Elf64_Phdr)) {
    const auto segment = StructAt<Elf64_Phdr>(segments, offset);
    if (segment.p_type != PT_NOTE) continue;
    const std::string notes = file.Read(segment.p_offset, segment.p_filesz);
    for (size_t next = 0; next < notes.size();) {
      const auto note = StructAt<Elf64_Nhdr>(notes, next);
      const size_t value = next + sizeof note + Padded(note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID && value < notes.size()) {
        return notes.substr(value, note.n_descsz);
      }
      next = value + Padded(note.n_descsz);
    }
  }
  return "";
}

}  // namespace

std::string IdentifyBinary(const std::string& path) {
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  const std::string build_id = file ? ReadBuildId(*file) : "";
  return cache::Digest::Of(build_id.empty() ? cache::ReadFile(path) : build_id).Hex();
}

}  // namespace hotjit
