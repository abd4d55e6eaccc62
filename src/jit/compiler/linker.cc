#include "src/jit/compiler/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ELFObjectFile.h>

#include <cstdio>

#include "cache/files.h"
#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/link_inputs.h"
#include "src/support/text.h"

LLD_HAS_DRIVER(elf)

namespace hotjit::compiler {
namespace {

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

enum class OpenMp : uint8_t { kOwn, kTorchs };

class UserFlags {
 public:
  UserFlags(Session& session, OpenMp open_mp) : session_(session), open_mp_(open_mp) {
    for (const std::string& flag : session.job.request.link_flags) {
      if (flag.starts_with("-L")) directories_.push_back(flag.substr(2));
    }
  }

  std::vector<std::string> Translate() {
    for (const std::string& flag : session_.job.request.link_flags) {
      if (flag == "-fopenmp") {
        AddOpenMp();
      } else if (open_mp_ == OpenMp::kTorchs && IsOneOf(flag, {"-lomp", "-liomp5", "-lgomp"})) {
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
    const Job& job = session_.job;
    if (open_mp_ == OpenMp::kOwn) {
      return arguments_.push_back(
          FindVersionedLibrary({job.toolchain.resource_directory()}, "omp"));
    }
    arguments_.push_back(job.toolchain.linked_archive("gomp_bridge"));
    // A library finds the runtime in the process, whichever torch has loaded.
    if (job.request.dialect.output != "program") return;
    const std::string folder = cache::ParentOf(job.request.dialect.libraries.at(0));
    const std::vector<std::string> files = cache::ListDirectory(folder);
    const auto carried = std::ranges::find_if(
        files, [](const std::string& file) { return file.starts_with("libgomp"); });
    arguments_.push_back(carried == files.end() ? "-l:libgomp.so.1" : folder + "/" + *carried);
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
  OpenMp open_mp_;
  std::vector<std::string> directories_;
  std::vector<std::string> arguments_;
};

// The names that a library takes from others.
std::vector<std::string> ImportsOf(const std::string& library) {
  const auto elf = llvm::cantFail(llvm::object::ELF64LEObjectFile::create({library, ""}));
  std::vector<std::string> names;
  for (const llvm::object::ELFSymbolRef symbol : elf.getDynamicSymbolIterators()) {
    if ((llvm::cantFail(symbol.getFlags()) & llvm::object::SymbolRef::SF_Undefined) != 0) {
      names.emplace_back(llvm::cantFail(symbol.getName()));
    }
  }
  return names;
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

std::vector<std::string> DriverArguments(Session& session,
                                         const std::vector<std::string>& object_paths,
                                         OpenMp open_mp) {
  const Job& job = session.job;
  const Dialect& dialect = job.request.dialect;
  // -Bsymbolic keeps the user's `div` or `step` from binding to the C library's.
  std::vector<std::string> arguments = {
      "-o", job.library_path(),
      "-Wl,--as-needed,-Bsymbolic,--no-demangle,--threads=1,--error-limit=0"};
  // Other packages' modules may take symbols from the process, as torch's do from Python.
  if (job.request.is_native()) arguments.emplace_back("-Wl,-z,defs");
  if (!job.request.is_native() && dialect.output != "object")
    arguments.emplace_back("-Wl,--gc-sections");
  Append(arguments, object_paths);
  if (job.request.backend != Backend::kNone)
    arguments.push_back(job.toolchain.linked_archive("module_hooks"));
  if (dialect.output == "object") {
    std::ranges::copy_if(job.request.link_flags, std::back_inserter(arguments),
                         [](const std::string& flag) { return flag.ends_with(".o"); });
  } else {
    Append(arguments, UserFlags(session, open_mp).Translate());
    Append(arguments, dialect.libraries);
    arguments.push_back(job.toolchain.runtime_library());
    if (!job.toolchain.gpu.root.empty()) arguments.push_back(job.toolchain.gpu.runtime_library);
  }
  return arguments;
}

Link RunLink(Session& session, const std::vector<std::string>& arguments,
             const std::string& an_object) {
  const Job& job = session.job;
  const std::vector<std::string> command =
      MakeLinkerCommand(job, arguments, session.recorder, session.report);
  std::string output;
  Link link;
  FileWatch watch;
  link.succeeded = RunLld(session, command, output);
  const FileWatch::Files files = watch.Finish();
  session.report.AddToLog(output);
  if (!link.succeeded) {
    ReadErrors(output, link);
    return link;
  }
  if (!files.opened.contains(an_object)) {
    session.report.Fail({{}, "this build of hotjit cannot see which files its linker reads"});
  }
  link.library = cache::ReadFile(job.library_path());
  RecordLinkInputs(session, files, link);
  return link;
}

Link LinkWith(Session& session, const std::vector<std::string>& object_paths, OpenMp open_mp) {
  std::vector<std::string> arguments = DriverArguments(session, object_paths, open_mp);
  Link link = RunLink(session, arguments, object_paths.at(0));
  // The loader must find a library too that the linker found by a flag which we do not read.
  const size_t given = arguments.size();
  for (const auto& [soname, path] : link.user_libraries) {
    const std::string run_path = "-rpath=" + cache::ParentOf(path);
    if (!llvm::is_contained(arguments, run_path)) Append(arguments, {"-Xlinker", run_path});
  }
  return arguments.size() == given ? link : RunLink(session, arguments, object_paths.at(0));
}

// Keeps to torch's OpenMP runtime, unless the module uses a construct that the bridge to it lacks.
Link LinkForTorch(Session& session, const std::vector<std::string>& object_paths) {
  Link link = LinkWith(session, object_paths, OpenMp::kTorchs);
  const std::vector<std::string> wanted =
      link.succeeded ? ImportsOf(link.library) : link.undefined_symbols;
  const auto lacking = std::ranges::find_if(
      wanted, [](const std::string& name) { return StartsWithAny(name, {"__kmpc_", "kmp_"}); });
  if (lacking == wanted.end()) return link;
  const std::string problem =
      "an OpenMP construct needs " + *lacking + ", which hotjit cannot run on torch's threads";
  if (std::ranges::any_of(wanted, [](const std::string& name) {
        return name.starts_with("_ZN2at18in_parallel_region");
      })) {
    session.report.Fail({{}, problem + ", as at::parallel_for must"});
  }
  const std::string consequence =
      problem + ". This module has threads of its own, and ignores torch.set_num_threads";
  std::fprintf(stderr, "hotjit: warning: %s\n", consequence.c_str());
  session.report.AddWarning({{}, consequence});
  return LinkWith(session, object_paths, OpenMp::kOwn);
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
  const Request& request = session.job.request;
  std::vector<std::string> paths;
  for (const std::string& object : objects) {
    paths.push_back(session.job.scratch_directory + "/unit" + std::to_string(paths.size()) + ".o");
    cache::WriteFile(paths.back(), object);
  }
  return request.dialect.name == "torch" && llvm::is_contained(request.link_flags, "-fopenmp")
             ? LinkForTorch(session, paths)
             : LinkWith(session, paths, OpenMp::kOwn);
}

}  // namespace hotjit::compiler
