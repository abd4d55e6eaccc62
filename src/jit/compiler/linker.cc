#include "src/jit/compiler/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ELFObjectFile.h>

#include "cache/files.h"
#include "src/jit/compiler/driver.h"
#include "src/jit/text.h"

LLD_HAS_DRIVER(elf)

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

// Wheels have libcublas.so.13 and no libcublas.so.
std::string FindVersionedLibrary(const std::vector<std::string>& directories,
                                 const std::string& name) {
  for (const std::string& directory : directories) {
    for (const std::string& file : cache::ListDirectory(directory)) {
      if (file == "lib" + name + ".so" || file.starts_with("lib" + name + ".so.")) {
        return directory + "/" + file;
      }
    }
  }
  return "";
}

class UserFlags {
 public:
  explicit UserFlags(Session& session) : session_(session) {
    for (const std::string& flag : session.job.request.link_flags) {
      if (flag.starts_with("-L")) directories_.push_back(flag.substr(2));
    }
  }

  std::vector<std::string> Translate() {
    for (const std::string& flag : session_.job.request.link_flags) {
      if (flag == "-fopenmp") {
        arguments_.push_back(
            FindVersionedLibrary({session_.job.toolchain.resource_directory()}, "omp"));
      } else if (flag.starts_with("-l")) {
        AddLibrary(flag.substr(2));
      } else {
        arguments_.push_back(flag);
        if (flag.starts_with('/') && FileName(flag).find(".so") != std::string::npos) {
          AddRunPath(std::filesystem::path(flag).parent_path());
        }
      }
    }
    return arguments_;
  }

 private:
  void AddRunPath(const std::string& directory) {
    // The driver's stub must never be loaded in place of the driver.
    if (!directory.ends_with("/stubs")) Append(arguments_, {"-Xlinker", "-rpath=" + directory});
  }

  bool IsInUserDirectory(const std::string& name) {
    const std::vector<std::string> files =
        name.starts_with(':') ? std::vector{name.substr(1)}
                              : std::vector{"lib" + name + ".so", "lib" + name + ".a"};
    for (const std::string& directory : directories_) {
      for (const std::string& file : files) {
        if (cache::StampOf(directory + "/" + file)) {
          AddRunPath(directory);
          return true;
        }
        session_.recorder.NoteAbsent(directory + "/" + file);
      }
    }
    return false;
  }

  void AddLibrary(const std::string& name) {
    const GpuToolkit& toolkit = session_.job.toolchain.gpu;
    // A module always uses the shared runtime that the rest of the process uses.
    if (!toolkit.root.empty() && IsOneOf(name, {"cudart", "cudart_static", "amdhip64"})) return;
    std::string path;
    if (!IsInUserDirectory(name)) {
      std::vector<std::string> directories = toolkit.library_directories;
      for (const std::string& directory : toolkit.library_directories) {
        directories.push_back(directory + "/stubs");
      }
      path = FindVersionedLibrary(directories, name);
      if (path.empty() && name == "cuda") path = "-l:libcuda.so.1";
    }
    arguments_.push_back(path.empty() ? "-l" + name : path);
  }

  Session& session_;
  std::vector<std::string> directories_;
  std::vector<std::string> arguments_;
};

// LLD ends its dependency file with one "path:" line for each input.
std::vector<std::string> ParseDependencyFile(const std::string& text) {
  std::vector<std::string> paths;
  for (const std::string& line : Split(text.substr(text.find("\n\n") + 1), "\n")) {
    std::string& path = paths.emplace_back();
    for (size_t i = 0; i + 1 < line.size(); ++i) {
      if (IsOneOf(line.substr(i, 2), {"\\ ", "\\#", "$$"})) ++i;
      path += line[i];
    }
  }
  return paths;
}

bool IsSharedLibrary(const std::string& path) {
  const std::optional<cache::InputFile> file = cache::InputFile::Open(path);
  const std::string header = file ? file->Read(0, 18) : "";
  return header.size() == 18 && header.starts_with(llvm::ELF::ElfMagic) &&
         header[16] == llvm::ELF::ET_DYN;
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

void ReadErrors(llvm::StringRef output, Link& link) {
  llvm::SmallVector<llvm::StringRef> errors;
  output.split(errors, "ld.lld: error: ");
  for (const llvm::StringRef error : llvm::drop_begin(errors)) {
    const auto [kind, rest] = error.split(" symbol: ");
    if (kind.starts_with("undefined") && !rest.empty()) {
      link.undefined_symbols.push_back(rest.split('\n').first.str());
    } else {
      link.other_errors.push_back(error.trim().str());
    }
  }
  if (errors.size() == 1) link.other_errors.push_back("the linker failed: " + output.str());
}

void InspectResult(Session& session, const std::string& dependency_file, int64_t started_ns,
                   Link& link) {
  const Job& job = session.job;
  for (const std::string& path : ParseDependencyFile(cache::ReadFile(dependency_file))) {
    // A shared library's code is not copied into the module, so a change to it stales nothing.
    if (path.starts_with(
            std::filesystem::path(job.scratch_directory).lexically_normal().string()) ||
        IsSharedLibrary(path)) {
      continue;
    }
    session.recorder.NoteReadByTool(AbsolutePath(path), started_ns);
    const bool is_code = path.ends_with(".o") || path.ends_with(".a");
    if (is_code && !IsSystemLibrary(FileName(path))) link.has_foreign_code = true;
  }
  link.library = cache::ReadFile(job.library_path());
  for (const std::string& soname : NeededLibraries(link.library)) {
    if (IsSystemLibrary(soname) || soname == "libhotjit.so" ||
        soname == FileName(job.toolchain.gpu.runtime_library)) {
      continue;
    }
    link.extra_libraries.push_back(soname);
    // Calls to the driver are judged one by one, when they are compiled.
    if (!StartsWithAny(soname, {"libomp.", "libcuda."})) link.has_foreign_code = true;
  }
}

}  // namespace

bool RunLld(Session& session, const std::vector<std::string>& command, std::string& output) {
  llvm::raw_string_ostream stream(output);
  const lld::Result result =
      lld::lldMain(Pointers(command), stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (!result.canRunAgain) session.must_end_process = true;
  return result.retCode == 0;
}

Link LinkLibrary(Session& session, const std::vector<std::string>& objects) {
  const Job& job = session.job;
  const int64_t started_ns = cache::NowNs();
  const std::string dependency_file = job.scratch_directory + "/link.d";
  const Dialect& dialect = job.request.dialect;
  // -Bsymbolic keeps the user's `div` or `step` from binding to the C library's.
  std::vector<std::string> arguments = {
      "-o", job.library_path(), "-Xlinker", "--dependency-file=" + dependency_file,
      "-Wl,--as-needed,-Bsymbolic,--no-demangle,--threads=1,--error-limit=0"};
  // Other packages' modules may take symbols from the process, as torch's do from Python.
  if (job.request.is_native()) arguments.emplace_back("-Wl,-z,defs");
  if (!job.request.is_native() && dialect.output != "object")
    arguments.emplace_back("-Wl,--gc-sections");
  for (size_t i = 0; i < objects.size(); ++i) {
    arguments.push_back(job.scratch_directory + "/unit" + std::to_string(i) + ".o");
    cache::WriteFile(arguments.back(), objects[i]);
  }
  if (dialect.output == "object") {
    std::ranges::copy_if(job.request.link_flags, std::back_inserter(arguments),
                         [](const std::string& flag) { return flag.ends_with(".o"); });
  } else {
    Append(arguments, UserFlags(session).Translate());
    Append(arguments, dialect.libraries);
    arguments.push_back(job.toolchain.runtime_library());
    if (!job.toolchain.gpu.root.empty()) arguments.push_back(job.toolchain.gpu.runtime_library);
  }

  const std::vector<std::string> command = MakeLinkerCommand(job, arguments, session.report);
  std::string output;
  Link link;
  link.succeeded = RunLld(session, command, output);
  session.report.AddToLog(output);
  if (link.succeeded) {
    InspectResult(session, dependency_file, started_ns, link);
  } else {
    ReadErrors(output, link);
  }
  return link;
}

}  // namespace hotjit::compiler
