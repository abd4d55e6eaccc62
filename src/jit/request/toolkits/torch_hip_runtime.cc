#include "src/jit/request/toolkits/torch_hip_runtime.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstddef>

#include "cache/elf_file.h"
#include "src/jit/request/toolkits/toolkit_search.h"
#include "src/runtime/gpu/hip.h"
#include "src/runtime/shared_object.h"
#include "src/support/log.h"

namespace hotjit {
namespace {

// A shared library that holds nothing, is called `soname`, and needs `path`. Whatever needs that
// soname then finds its symbols in `path`.
std::string MakeAlias(const std::string& soname, const std::string& path) {
  struct Image {
    Elf64_Ehdr header;
    std::array<Elf64_Phdr, 3> segments;
    std::array<Elf64_Dyn, 7> dynamic;
    Elf64_Sym null_symbol;
  } image{};
  const std::string strings = '\0' + soname + '\0' + path + '\0';
  const uint64_t size = sizeof image + strings.size();
  constexpr uint64_t kDynamic = offsetof(Image, dynamic);
  image.header = {
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = EM_X86_64,
      .e_version = EV_CURRENT,
      .e_entry = 0,
      .e_phoff = offsetof(Image, segments),
      .e_shoff = 0,
      .e_flags = 0,
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_phentsize = sizeof(Elf64_Phdr),
      .e_phnum = 3,
      .e_shentsize = 0,
      .e_shnum = 0,
      .e_shstrndx = 0};
  image.segments = {
      {{PT_LOAD, PF_R | PF_W, 0, 0, 0, size, size, static_cast<uint64_t>(getpagesize())},
       {PT_DYNAMIC, PF_R | PF_W, kDynamic, kDynamic, kDynamic, sizeof image.dynamic,
        sizeof image.dynamic, 8},
       {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 0}}};
  image.dynamic = {{{DT_SONAME, {1}},
                    {DT_NEEDED, {soname.size() + 2}},
                    {DT_STRTAB, {sizeof image}},
                    {DT_STRSZ, {strings.size()}},
                    {DT_SYMTAB, {offsetof(Image, null_symbol)}},
                    {DT_SYMENT, {sizeof(Elf64_Sym)}},
                    {DT_NULL, {0}}}};
  return std::string(reinterpret_cast<const char*>(&image), sizeof image) + strings;
}

void LoadAlias(const std::string& soname, const std::string& path) {
  // The descriptor is never closed. dlopen knows a library by its path, so if the number were
  // reused, another library opened through it would be mistaken for this one.
  const std::string file =
      "/proc/self/fd/" + std::to_string(memfd_create(soname.c_str(), MFD_CLOEXEC));
  cache::WriteFile(file, MakeAlias(soname, path));
  if (dlopen(file.c_str(), RTLD_LAZY) == nullptr) throw LoadRefused(dlerror());
}

// The HIP runtime inside the torch that an import would find, or "".
std::string InstalledCopy(const std::vector<std::string>& package_directories) {
  const std::string package = FindIn(package_directories, "torch/__init__.py");
  return package.empty() ? ""
                         : FindIn({cache::ParentOf(package) + "/lib"}, hip_runtime::kTorchsFile);
}

}  // namespace

void ShareTorchsHipRuntime(const std::string& soname,
                           const std::vector<std::string>& package_directories) {
  if (!soname.starts_with(hip_runtime::kTorchsFile) ||
      dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr)
    return;
  const std::string loaded = FindLoadedFile(hip_runtime::kTorchsFile);
  const std::string path = loaded.empty() ? InstalledCopy(package_directories) : loaded;
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  if (!file) return;
  const std::string its_soname = cache::ReadSoname(*file);
  if (its_soname != soname && its_soname.starts_with(hip_runtime::kTorchsFile + std::string("."))) {
    const std::string problem =
        "the module needs " + soname + ", and torch's '" + path + "' is " + its_soname +
        ", so they cannot share streams. Set HOTJIT_ROCM_HOME to torch's release of ROCm";
    if (!loaded.empty()) throw LoadRefused(problem);
    return Warn(problem);
  }
  if (dlopen(path.c_str(), RTLD_LAZY) == nullptr) {
    return Warn(std::string("cannot share torch's HIP runtime: ") + dlerror());
  }
  if (its_soname != soname) LoadAlias(soname, path);
}

}  // namespace hotjit
