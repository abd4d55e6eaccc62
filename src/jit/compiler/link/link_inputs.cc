#include "src/jit/compiler/link/link_inputs.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/ELFObjectFile.h>

#include "cache/elf_file.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/libraries/library.h"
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

// hotjit's own libraries, the sysroot's, the GPU runtime and the dialect's. They need not be
// recorded, since the key and the tools' identities already cover them.
bool IsOurChoice(const Job& job, const std::string& path) {
  const auto has_its_name = [&](const std::string& other) {
    return FileName(other) == FileName(path);
  };
  const std::string sysroot = job.toolchain.sysroot();
  return cache::IsUnder(path, job.toolchain.root) ||
         (!sysroot.empty() && cache::IsUnder(path, sysroot)) ||
         path == job.toolchain.gpu.runtime_library ||
         llvm::any_of(job.request.dialect.libraries, has_its_name);
}

// The name alone does not settle it, since a user's library may start with the same letters.
bool IsGpuVendors(const std::string& folder, const std::string& soname) {
  if (IsSonameOfGpuLibrary(soname)) return true;
  const auto lists = [](llvm::StringRef text, Words VendorNames::* list, auto matches) {
    return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
      return matches(text, backend->names.*list);
    });
  };
  if (!lists(soname, &VendorNames::soname_prefixes, HasAnyPrefix)) return false;
  const bool is_versioned = soname.find(".so.") != std::string::npos;
  return (is_versioned && HoldsGpuToolkit(folder + "/../include")) ||
         lists(folder, &VendorNames::wheel_folders, HasAnyPart) ||
         HasLibraryPart(folder, &LibraryNames::wheel_folders);
}

bool IsDriver(const std::string& soname) {
  return llvm::any_of(AllBackends(), [&](const GpuBackend* backend) {
    const std::string name = backend->names.driver_library.str();
    return !name.empty() && soname.starts_with("lib" + name + ".");
  });
}

// A process has one copy of each of these, on purpose, wherever it was first found.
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

void NoteSharedLibrary(const cache::InputFile& file, LinkDependencies& needs) {
  const std::string& path = file.path();
  std::string soname = cache::ReadSoname(file);
  // If it has no soname, the module refers to it by the name that the linker was given.
  if (soname.empty())
    soname = llvm::is_contained(needs.extra_libraries, path) ? path : FileName(path);
  if (llvm::is_contained(needs.extra_libraries, soname) &&
      !IsSharedByDesign(AbsolutePath(path), soname)) {
    needs.user_libraries.push_back({soname, AbsolutePath(path)});
  }
}

}  // namespace

LinkDependencies RecordLinkInputs(Session& session, const FileWatch::Files& files,
                                  const std::string& library) {
  LinkDependencies needs;
  const Job& job = session.job;
  for (const std::string& soname : NeededLibraries(library)) {
    if (IsSystemLibrary(soname) || soname == "libhotjit.so" ||
        soname == FileName(job.toolchain.gpu.runtime_library)) {
      continue;
    }
    needs.extra_libraries.push_back(soname);
    // libomp and the GPU driver force no fence here: QueuesWorkOutOfReach has checked each call.
    if (!soname.starts_with("libomp.") && !IsDriver(soname)) needs.has_foreign_code = true;
  }
  // With no flags, the linker searches only the system's folders, for the system's libraries. Those
  // searches are not recorded, since every hit would have to repeat them.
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
      NoteSharedLibrary(*file, needs);
      continue;
    }
    session.recorder.NoteReadByTool(path, files.since_ns);
    const bool is_code =
        file && llvm::identify_magic(file->Read(0, 64)) != llvm::file_magic::unknown;
    if (is_code && is_users) needs.has_foreign_code = true;
  }
  return needs;
}

}  // namespace hotjit::compiler
