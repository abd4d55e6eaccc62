#include "cache/elf_file.h"

#include <elf.h>

#include <cstring>
#include <vector>

#include "src/support/text.h"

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

  std::string StringAt(uint64_t offset) const {
    return offset < strings.size() ? &strings[offset] : "";
  }

  std::vector<Item> items;
  std::string strings;
};

// The tables of versions are chains, in which each record has the distance to the next.
template <class Record>
std::vector<std::pair<size_t, Record>> FollowChain(const Table<char>& table, size_t offset,
                                                   Elf64_Word Record::* distance) {
  std::vector<std::pair<size_t, Record>> chain;
  for (size_t step = 1; step != 0 && offset < table.items.size(); offset += step) {
    chain.emplace_back(offset, StructAt<Record>({table.items.data(), table.items.size()}, offset));
    step = chain.back().second.*distance;
  }
  return chain;
}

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
    if (entry.d_tag == DT_SONAME) return dynamic.StringAt(entry.d_un.d_val);
  }
  return "";
}

std::string ReadDynamicNames(const InputFile& file) {
  Table<Elf64_Sym> symbols(file, SHT_DYNSYM);
  std::string names = std::move(symbols.strings);
  for (const Elf64_Sym& symbol : symbols.items) names += symbol.st_shndx == SHN_UNDEF ? 'u' : 'd';
  return names;
}

LibraryNeeds ReadNeeds(const InputFile& file) {
  LibraryNeeds needs;
  const Table<Elf64_Dyn> dynamic(file, SHT_DYNAMIC);
  for (const Elf64_Dyn& entry : dynamic.items) {
    if (entry.d_tag == DT_NEEDED) needs.libraries.push_back(dynamic.StringAt(entry.d_un.d_val));
    if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
      Append(needs.run_path, Split(dynamic.StringAt(entry.d_un.d_val), ":"));
  }
  const Table<char> versions(file, SHT_GNU_verneed);
  for (const auto& [offset, library] : FollowChain(versions, 0, &Elf64_Verneed::vn_next)) {
    for (const auto& [unused, version] :
         FollowChain(versions, offset + library.vn_aux, &Elf64_Vernaux::vna_next)) {
      if ((version.vna_flags & VER_FLG_WEAK) != 0) continue;
      needs.versions[versions.StringAt(library.vn_file)].push_back(
          versions.StringAt(version.vna_name));
    }
  }
  const Table<Elf64_Sym> symbols(file, SHT_DYNSYM);
  for (const Elf64_Sym& symbol : symbols.items) {
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL)
      needs.symbols.push_back(symbols.StringAt(symbol.st_name));
  }
  return needs;
}

std::set<std::string> ReadDefinedSymbols(const InputFile& file) {
  std::set<std::string> names;
  const Table<Elf64_Sym> symbols(file, SHT_DYNSYM);
  for (const Elf64_Sym& symbol : symbols.items) {
    if (symbol.st_shndx != SHN_UNDEF) names.insert(symbols.StringAt(symbol.st_name));
  }
  return names;
}

std::set<std::string> ReadDefinedVersions(const InputFile& file) {
  std::set<std::string> names;
  const Table<char> versions(file, SHT_GNU_verdef);
  for (const auto& [offset, version] : FollowChain(versions, 0, &Elf64_Verdef::vd_next)) {
    for (const auto& [unused, name] :
         FollowChain(versions, offset + version.vd_aux, &Elf64_Verdaux::vda_next))
      names.insert(versions.StringAt(name.vda_name));
  }
  return names;
}

}  // namespace hotjit::cache
