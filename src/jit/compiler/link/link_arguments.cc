#include "src/jit/compiler/link/link_arguments.h"

#include <filesystem>

#include "cache/elf_paths.h"
#include "cache/files.h"
#include "src/jit/compiler/backends/backend.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Wheels have only the file with a version, such as libname.so.13, which -lname does not find.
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
  UserFlags(Session& session, const std::vector<std::string>& shared_open_mp)
      : session_(session), shared_open_mp_(shared_open_mp) {
    for (const std::string& flag : session.job.request.link_flags) {
      if (flag.starts_with("-L")) directories_.push_back(flag.substr(2));
    }
  }

  std::vector<std::string> Translate() {
    for (const std::string& flag : session_.job.request.link_flags) {
      if (flag == "-fopenmp") {
        AddOpenMp();
      } else if (!shared_open_mp_.empty() && IsOneOf(flag, {"-lomp", "-liomp5", "-lgomp"})) {
        continue;
      } else if (flag.starts_with("-l")) {
        AddLibrary(flag.substr(2));
      } else {
        arguments_.push_back(flag);
        if (flag.starts_with('/') &&
            std::filesystem::path(flag).filename().string().find(".so") != std::string::npos) {
          AddRunPath(std::filesystem::path(flag).parent_path());
        }
      }
    }
    return arguments_;
  }

 private:
  void AddOpenMp() {
    if (!shared_open_mp_.empty()) return Append(arguments_, shared_open_mp_);
    arguments_.push_back(
        FindVersionedLibrary({session_.job.toolchain.resource_directory()}, "omp"));
  }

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
    const auto is_its_runtime = [&](const GpuBackend* backend) {
      return llvm::is_contained(backend->names.runtime_libraries, name);
    };
    if (!toolkit.root.empty() && llvm::any_of(AllBackends(), is_its_runtime)) return;
    std::string path;
    if (!IsInUserDirectory(name)) {
      std::vector<std::string> directories = toolkit.library_directories;
      for (const std::string& directory : toolkit.library_directories) {
        directories.push_back(directory + "/stubs");
      }
      path = FindVersionedLibrary(directories, name);
      for (const GpuBackend* backend : AllBackends()) {
        const VendorNames& vendor = backend->names;
        if (path.empty() && !name.empty() && vendor.driver_library == name)
          path = "-l:" + vendor.driver_soname.str();
      }
    }
    arguments_.push_back(path.empty() ? "-l" + name : path);
  }

  Session& session_;
  const std::vector<std::string>& shared_open_mp_;
  std::vector<std::string> directories_;
  std::vector<std::string> arguments_;
};

}  // namespace

std::vector<std::string> LinkArguments(Session& session,
                                       const std::vector<std::string>& object_paths,
                                       const std::vector<std::string>& shared_open_mp) {
  const Job& job = session.job;
  const Dialect& dialect = job.request.dialect;
  if (dialect.stands_in) {
    std::vector<std::string> given = {"-o", job.library_path(), "-Wl,--no-demangle,--threads=1"};
    Append(given, object_paths);
    if (dialect.output != "object") Append(given, job.request.link_flags);
    std::ranges::replace(given, std::string("-fopenmp"), std::string("-lgomp"));
    return given;
  }
  // -Bsymbolic keeps the user's `div` or `step` from binding to the C library's.
  std::vector<std::string> arguments = {
      "-o", job.library_path(),
      "-Wl,--as-needed,-Bsymbolic,--no-demangle,--threads=1,--error-limit=0"};
  // A drop-in's module may leave symbols for the process to supply, such as Python's.
  if (job.request.is_native()) arguments.emplace_back("-Wl,-z,defs");
  if (!job.request.is_native() && dialect.output != "object")
    arguments.emplace_back("-Wl,--gc-sections");
  // So that the module can follow its libraries to another environment.
  const auto has_path = [](const std::string& flag) { return flag.find('/') != std::string::npos; };
  if (dialect.output == "library" && llvm::any_of(job.request.link_flags, has_path))
    arguments.push_back("-Wl,--defsym=" + cache::NameOfRoomForPaths() + "=0");
  Append(arguments, object_paths);
  arguments.push_back(job.toolchain.linked_archive("bfloat16"));
  if (job.request.backend != Backend::kNone)
    arguments.push_back(job.toolchain.linked_archive("module_hooks"));
  if (dialect.output == "object") {
    std::ranges::copy_if(job.request.link_flags, std::back_inserter(arguments),
                         [](const std::string& flag) { return flag.ends_with(".o"); });
  } else {
    Append(arguments, UserFlags(session, shared_open_mp).Translate());
    // The package's loader searches its own folder too, after the user's.
    if (!dialect.libraries.empty() && !job.request.link_flags.empty())
      arguments.push_back("-L" + cache::ParentOf(dialect.libraries[0]));
    Append(arguments, dialect.libraries);
    arguments.push_back(job.toolchain.runtime_library());
    if (!job.toolchain.gpu.root.empty()) arguments.push_back(job.toolchain.gpu.runtime_library);
  }
  return arguments;
}

}  // namespace hotjit::compiler
