#include "cache/elf_file.h"

#include <elf.h>

#include <cstring>
#include <vector>

namespace hotjit::cache {
namespace {

// Reads zeros past the end.
template <class Struct>
Struct StructAt(std::string_view bytes, size_t offset) {
  Struct value{};
  if (offset + sizeof value <= bytes.size()) std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

template <class Struct>
std::vector<Struct> ReadArray(const InputFile& file, uint64_t offset, uint64_t size) {
  const std::string bytes = offset < file.stamp().size ? file.Read(offset, size) : "";
  std::vector<Struct> items(bytes.size() / sizeof(Struct));
  for (size_t i = 0; i < items.size(); ++i) items[i] = StructAt<Struct>(bytes, i * sizeof(Struct));
  return items;
}

// All zero for another kind of file.
Elf64_Ehdr ReadHeader(const InputFile& file) {
  const auto header = StructAt<Elf64_Ehdr>(file.Read(0, sizeof(Elf64_Ehdr)), 0);
  return std::memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 ? header : Elf64_Ehdr();
}

// The first section of a type, and the strings that it refers to.
template <class Item>
struct Table {
  Table(const InputFile& file, uint32_t type) {
    const Elf64_Ehdr header = ReadHeader(file);
    const auto sections =
        ReadArray<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& section : sections) {
      if (section.sh_type != type || section.sh_link >= sections.size()) continue;
      items = ReadArray<Item>(file, section.sh_offset, section.sh_size);
      strings = file.Read(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
      return;
    }
  }

  std::vector<Item> items;
  std::string strings;
};

size_t Padded(size_t size) { return (size + 3) / 4 * 4; }

}  // namespace

std::string FindBuildId(std::string_view notes) {
  for (size_t next = 0; next < notes.size();) {
    const auto note = StructAt<Elf64_Nhdr>(notes, next);
    const size_t value = next + sizeof note + Padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID && value < notes.size()) {
      return std::string(notes.substr(value, note.n_descsz));
    }
    next = value + Padded(note.n_descsz);
  }
  return "";
}

std::string ReadBuildId(const InputFile& file) {
  const Elf64_Ehdr header = ReadHeader(file);
  for (const Elf64_Phdr& segment :
       ReadArray<Elf64_Phdr>(file, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr))) {
    if (segment.p_type != PT_NOTE) continue;
    std::string id = FindBuildId(file.Read(segment.p_offset, segment.p_filesz));
    if (!id.empty()) return id;
  }
  return "";
}

bool IsSharedLibrary(const InputFile& file) { return ReadHeader(file).e_type == ET_DYN; }

std::string ReadSoname(const InputFile& file) {
  const Table<Elf64_Dyn> dynamic(file, SHT_DYNAMIC);
  for (const Elf64_Dyn& entry : dynamic.items) {
    if (entry.d_tag == DT_SONAME && entry.d_un.d_val < dynamic.strings.size()) {
      return &dynamic.strings[entry.d_un.d_val];
    }
  }
  return "";
}

std::string ReadDynamicNames(const InputFile& file) {
  Table<Elf64_Sym> symbols(file, SHT_DYNSYM);
  std::string names = std::move(symbols.strings);
  for (const Elf64_Sym& symbol : symbols.items) names += symbol.st_shndx == SHN_UNDEF ? 'u' : 'd';
  return names;
}

}  // namespace hotjit::cache
