#include "src/jit/compiler/link_inputs.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ELFObjectFile.h>

#include "cache/elf_file.h"
#include "src/jit/request/flags/gpu_libraries.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

std::string FileName(const std::string& path) { return std::filesystem::path(path).filename(); }

// Parts of the C and C++ run-time libraries, which every process finds and none of which uses a
// GPU.
bool IsSystemLibrary(const std::string& name) {
  return StartsWithAny(
      name, {"libc.", "libc_nonshared.", "libm.", "libm-", "libmvec.", "libstdc++", "libgcc",
             "libpthread.", "libdl.", "librt.", "libatomic.", "ld-linux"});
}

// hotjit's own, the GPU runtime and the dialect's, which the tools' identities and the key stand
// for.
bool IsOurChoice(const Job& job, const std::string& path) {
  const auto has_its_name = [&](const std::string& other) {
    return FileName(other) == FileName(path);
  };
  return cache::IsUnder(path, job.toolchain.root) || path == job.toolchain.gpu.runtime_library ||
         llvm::any_of(job.request.dialect.libraries, has_its_name);
}

// A user's library may start with the same letters, but lies elsewhere or has no version.
bool IsGpuVendors(const std::string& folder, const std::string& soname) {
  const bool is_versioned = soname.find(".so.") != std::string::npos;
  if (is_versioned && BackendOfLibrary(soname) != Backend::kNone &&
      (soname.find_first_of("_-") == std::string::npos || soname.starts_with("libcudnn_")))
    return true;
  const auto lies_in = [&](const char* part) { return folder.find(part) != std::string::npos; };
  return StartsWithAny(soname, {"libcu", "libnv", "libnpp", "libhip", "libroc", "libamd", "librccl",
                                "libMIOpen"}) &&
         ((is_versioned && HoldsGpuToolkit(folder + "/../include")) ||
          lies_in("-packages/nvidia/") || lies_in("-packages/torch/") ||
          lies_in("-packages/_rocm_sdk"));
}

// A process has one copy of each of these, on purpose, from wherever torch or the system found it.
bool IsSharedByDesign(const std::string& path, const std::string& soname) {
  const std::string folder = cache::ParentOf(path);
  return cache::IsToolchainPath(path) || folder.ends_with("/stubs") ||
         StartsWithAny(soname, {"libgomp", "libomp.", "libiomp", "libpython"}) ||
         IsGpuVendors(folder, soname);
}

std::vector<std::string> NeededLibraries(const std::string& library) {
  const auto elf = llvm::cantFail(llvm::object::ELF64LEFile::create(library));
  std::vector<std::string> needed;
  for (const auto& section : llvm::cantFail(elf.sections())) {
    if (section.sh_type != llvm::ELF::SHT_DYNAMIC) continue;
    const llvm::StringRef strings = llvm::cantFail(elf.getLinkAsStrtab(section));
    for (const auto& entry : llvm::cantFail(elf.dynamicEntries())) {
      if (entry.getTag() == llvm::ELF::DT_NEEDED)
        needed.emplace_back(strings.data() + entry.getVal());
    }
  }
  return needed;
}

void NoteSharedLibrary(const cache::InputFile& file, Link& link) {
  const std::string& path = file.path();
  std::string soname = cache::ReadSoname(file);
  // Without one, a module names it as the link did.
  if (soname.empty())
    soname = llvm::is_contained(link.extra_libraries, path) ? path : FileName(path);
  if (llvm::is_contained(link.extra_libraries, soname) &&
      !IsSharedByDesign(AbsolutePath(path), soname)) {
    link.user_libraries.push_back({soname, AbsolutePath(path)});
  }
}

}  // namespace

void RecordLinkInputs(Session& session, const FileWatch::Files& files, Link& link) {
  const Job& job = session.job;
  for (const std::string& soname : NeededLibraries(link.library)) {
    if (IsSystemLibrary(soname) || soname == "libhotjit.so" ||
        soname == FileName(job.toolchain.gpu.runtime_library)) {
      continue;
    }
    link.extra_libraries.push_back(soname);
    // Calls to the driver are judged one by one, when they are compiled.
    if (!StartsWithAny(soname, {"libomp.", "libcuda."})) link.has_foreign_code = true;
  }
  // With no flags, the linker searches only the system's folders, for the system's libraries. Each
  // of those places would cost every hit a look.
  if (!job.request.link_flags.empty()) {
    for (const std::string& path : files.missing) {
      if (!cache::IsUnder(path, job.scratch_directory)) session.recorder.NoteAbsent(path);
    }
  }
  for (const std::string& path : files.opened) {
    if (cache::IsUnder(path, job.scratch_directory)) continue;
    const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
    const bool is_users = !IsSystemLibrary(FileName(path)) && !IsOurChoice(job, path);
    if (file && cache::IsSharedLibrary(*file)) {
      if (!is_users) continue;
      session.recorder.NoteReadByTool(path, files.since_ns, cache::Aspect::kInterface);
      NoteSharedLibrary(*file, link);
      continue;
    }
    session.recorder.NoteReadByTool(path, files.since_ns);
    const bool is_code =
        file && llvm::identify_magic(file->Read(0, 64)) != llvm::file_magic::unknown;
    if (is_code && is_users) link.has_foreign_code = true;
  }
}

}  // namespace hotjit::compiler
