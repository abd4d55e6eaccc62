#include "src/jit/loading/alias.h"

#include <dlfcn.h>
#include <elf.h>
#include <hotjit/error.h>

#include <array>
#include <cstddef>

#include "cache/private_store.h"

namespace hotjit {
namespace {

constexpr std::string_view kAliasFileName = "/hotjit-alias.so";

// The whole file, but for its strings, which follow. The first of those is the real library's path.
struct AliasImage {
  Elf64_Ehdr header;
  std::array<Elf64_Phdr, 3> segments;
  std::array<Elf64_Dyn, 8> dynamic;
  Elf64_Sym no_symbol;
  std::array<Elf64_Word, 4> empty_hash_table;
};

std::string MakeAliasFile(const std::string& soname, const std::string& path) {
  const std::string strings = path + '\0' + soname + '\0';
  const uint64_t size = sizeof(AliasImage) + strings.size();
  constexpr uint64_t kDynamic = offsetof(AliasImage, dynamic);
  constexpr uint64_t kPageSize = 4096;
  AliasImage image = {};
  image.header = {
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_entry = 0,
      .e_phoff = offsetof(AliasImage, segments),
      .e_shoff = 0,
      .e_flags = 0,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = image.segments.size(),
      .e_shentsize = 0,
      .e_shnum = 0,
      .e_shstrndx = 0};
  image.segments = {{
      {PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, kPageSize},
      {PT_DYNAMIC, PF_R | PF_W, kDynamic, kDynamic, kDynamic, sizeof image.dynamic,
       sizeof image.dynamic, alignof(Elf64_Dyn)},
      {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 0},  // or the stack would become executable
  }};
  image.dynamic = {{{DT_NEEDED, {0}},
                    {DT_SONAME, {path.size() + 1}},
                    {DT_STRTAB, {sizeof image}},
                    {DT_STRSZ, {strings.size()}},
                    {DT_SYMTAB, {offsetof(AliasImage, no_symbol)}},
                    {DT_SYMENT, {sizeof(Elf64_Sym)}},
                    {DT_HASH, {offsetof(AliasImage, empty_hash_table)}},
                    {DT_NULL, {0}}}};
  image.empty_hash_table = {1, 1, STN_UNDEF, STN_UNDEF};
  return std::string(reinterpret_cast<const char*>(&image), sizeof image) + strings;
}

}  // namespace

void LoadAlias(const std::string& soname, const std::string& path) {
  const cache::Store store = cache::PrivateStore("'" + path + "' has moved and has no soname");
  store.PrepareForWriting();
  const cache::ScratchDirectory folder(store.scratch_parent());
  const std::string file = folder.path() + std::string(kAliasFileName);
  cache::WriteFile(file, MakeAliasFile(soname, path));
  if (dlopen(file.c_str(), RTLD_LAZY) == nullptr) throw LoadError(dlerror());
}

void* FollowAlias(const link_map& library) {
  if (!std::string_view(library.l_name).ends_with(kAliasFileName)) return nullptr;
  return dlopen(reinterpret_cast<const char*>(library.l_addr + sizeof(AliasImage)),
                RTLD_LAZY | RTLD_NOLOAD);
}

}  // namespace hotjit
