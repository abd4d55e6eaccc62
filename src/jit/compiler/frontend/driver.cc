#include "src/jit/compiler/frontend/driver.h"

#include <clang/Driver/Compilation.h>
#include <clang/Driver/Driver.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/gcc_installation.h"
#include "src/jit/compiler/frontend/missing_system_files.h"
#include "src/jit/compiler/gcc/tuning_flags.h"
#include "src/jit/request/flags/flags.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

struct Diagnostics {
  explicit Diagnostics(Report& report) : collector(report) {}

  DiagnosticCollector collector;
  clang::DiagnosticOptions options;
  clang::DiagnosticsEngine engine{clang::DiagnosticIDs::create(), options, &collector, false};
};

// Records the driver's configuration files as inputs, with the files that they name, since they
// hold flags. Whatever else it reads describes the system, and only decides which headers and
// libraries are used, which are recorded themselves.
class ConfigurationReader : public llvm::vfs::ProxyFileSystem {
 public:
  explicit ConfigurationReader(cache::InputRecorder& recorder)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), recording_(MakeFileSystem(recorder, {})) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    return (path.str().ends_with(".cfg") ? *recording_ : getUnderlyingFS()).status(path);
  }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    const std::string name = path.str();
    const bool names_distribution = name.ends_with("-release") || name.ends_with("_version");
    return (names_distribution ? getUnderlyingFS() : *recording_).openFileForRead(path);
  }

 private:
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> recording_;
};

bool HasFlag(const std::vector<std::string>& arguments,
             std::initializer_list<std::string_view> prefixes) {
  return llvm::any_of(arguments,
                      [&](const std::string& flag) { return StartsWithAny(flag, prefixes); });
}

// The extra is laid out as a GCC that has a C library of its own. Clang searches that ahead of the
// system's folders, which thus still supply other libraries.
std::vector<std::string> WithSysroot(const Toolchain& toolchain,
                                     std::vector<std::string> arguments) {
  const std::string sysroot = toolchain.sysroot();
  if (sysroot.empty() || HasFlag(arguments, {"--sysroot", "-isysroot"})) return arguments;
  if (!HasFlag(arguments, {"--gcc-toolchain", "--gcc-install-dir", "--gcc-triple"})) {
    arguments.insert(arguments.begin(), "--gcc-toolchain=" + sysroot);
    // It is searched in any case. Ahead of the extra, it would mix two releases of the C library.
    std::erase(arguments, "-isystem/usr/include");
  } else if (!HasFlag(arguments, {"-nostdinc", "-nostdlibinc"})) {
    // The user's own GCC may come without a C library.
    arguments.push_back("-idirafter" + sysroot + "/x86_64-linux-gnu/include");
  }
  return arguments;
}

// The arguments of the one program that the driver would run.
std::vector<std::string> Translate(const Job& job, const std::vector<std::string>& given,
                                   cache::InputRecorder& recorder, Report& report) {
  const std::vector<std::string> arguments = WithSysroot(job.toolchain, given);
  // LLVM's default triple may name the distribution that built it, and not the user's.
  const std::string triple =
      llvm::Triple(llvm::sys::getProcessTriple()).getArchName().str() + "-unknown-linux-gnu";
  std::vector<std::string> command = {"clang", "--no-default-config", "-Qunused-arguments",
                                      "-resource-dir", job.toolchain.resource_directory()};
  // It goes first, so that the user's own choice wins.
  const std::string gcc = FindCompleteGcc(job.toolchain.compiler(), triple, arguments);
  if (!gcc.empty()) command.push_back("--gcc-install-dir=" + gcc);
  Append(command, arguments);

  Diagnostics diagnostics(report);
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files = llvm::vfs::getRealFileSystem();
  if (HasFlag(arguments, {"--config"})) {
    files = llvm::makeIntrusiveRefCnt<ConfigurationReader>(recorder);
  }
  clang::driver::Driver driver(job.toolchain.compiler(), triple, diagnostics.engine, "clang",
                               files);
  driver.setCheckInputsExist(false);
  const std::unique_ptr<clang::driver::Compilation> compilation(
      driver.BuildCompilation(Pointers(command)));
  diagnostics.collector.Flush();
  report.StopOnErrors();
  if (compilation == nullptr || compilation->getJobs().size() != 1) {
    report.Fail({{}, "the flags ask for something other than one compilation or one link"});
  }
  const llvm::opt::ArgStringList& translated = compilation->getJobs().begin()->getArguments();
  return {translated.begin(), translated.end()};
}

std::vector<std::string> LanguageArguments(const Job& job, Language language) {
  // Each -W flag here is for an error of Clang's that is at most a warning in GCC 11 to 13 and
  // nvcc.
  if (language == Language::kC) {
    return {"-x", "c", "-fexceptions", "-Wno-error=incompatible-pointer-types",
            "-Wno-error=incompatible-function-pointer-types"};
  }
  std::vector<std::string> arguments = {"--driver-mode=g++",
                                        "-std=c++17",
                                        "-fpch-instantiate-templates",
                                        "-Wno-c++11-narrowing",
                                        "-Wno-register",
                                        "-Wno-reserved-user-defined-literal",
                                        "-Wno-missing-template-arg-list-after-template-kw",
                                        "-Wno-elaborated-enum-class",
                                        "-Wno-dtor-name"};
  if (language == Language::kCpp) {
    Append(arguments, {"-x", "c++"});
    return arguments;
  }
  Append(arguments, {"-fuse-cuid=none", "-nogpuinc",
                     "-isystem" + job.toolchain.resource_directory() + "/include/cuda_wrappers"});
  Append(arguments, BackendOf(job).language.Flags(job));
  return arguments;
}

// Names the package to install. Without this check, the error would be a missing file in a prelude
// that the user never wrote.
void RequireSystemHeaders(const Toolchain& toolchain, const clang::HeaderSearchOptions& search,
                          Language language, Report& report) {
  const auto require = [&](const std::string& header, const std::string& library) {
    for (const clang::HeaderSearchOptions::Entry& entry : search.UserEntries) {
      if (llvm::sys::fs::exists(entry.Path + "/" + header)) return;
    }
    report.Fail({{},
                 "the system's " + library + " headers are missing (there is no <" + header +
                     ">). " + RemedyForSystemFiles(toolchain)});
  };
  require("features.h", "C");
  if (language != Language::kC) require("vector", "C++");
}

}  // namespace

HostFlags FlagsFor(const Job& job, Language language) {
  HostFlags flags = language == Language::kGpu ? job.request.gpu_host_flags : job.request.cpp_flags;
  flags.code = RespellForClang(flags.code);
  const Dialect& dialect = job.request.dialect;
  if (!job.request.is_native()) {
    // A drop-in's package was built by g++. Since release 18, Clang mangles some templates
    // differently from g++, and would not find them there.
    flags.code.insert(flags.code.begin(), {"-fvisibility=default", "-fclang-abi-compat=17"});
  }
  for (const std::string& macro : dialect.macros)
    flags.macros.insert(flags.macros.begin(), "-D" + macro);
  // One list of flags serves a module's C and C++ files.
  std::erase_if(flags.code, [&](const std::string& flag) {
    return flag.starts_with("-std=") &&
           (flag.find("++") == std::string::npos) != (language == Language::kC);
  });
  const std::string_view own_searches =
      language == Language::kC ? kSearchPathForC : kSearchPathForCpp;
  for (std::string& flag : flags.search_paths) {
    if (flag.starts_with(own_searches)) flag = "-isystem" + DirectoryOfSearchPath(flag);
  }
  std::erase_if(flags.search_paths, [](const std::string& flag) {
    return StartsWithAny(flag, {kSearchPathForC, kSearchPathForCpp});
  });
  // Those of the toolkit's folders that the user has named come later, in the toolkit's order.
  std::erase_if(flags.search_paths, [&](const std::string& flag) {
    const std::string directory = DirectoryOfSearchPath(flag);
    return llvm::is_contained(job.toolchain.gpu.include_directories, directory) &&
           !HoldsGpuToolkit(directory);
  });
  // Another toolkit's headers must not be mixed into the set that belongs to the device compiler.
  for (std::string& flag : flags.search_paths) {
    const std::string directory = DirectoryOfSearchPath(flag);
    if (!job.toolchain.gpu.root.empty() && HoldsGpuToolkit(directory)) {
      flag = "-idirafter" + directory;
    }
  }
  if (job.request.backend != Backend::kNone) {
    Append(flags.macros, BackendOf(job).language.Macros(job, language));
  }
  return flags;
}

std::shared_ptr<clang::CompilerInvocation> MakeInvocation(
    const Job& job, Language language, const HostFlags& flags, const std::string& path,
    cache::InputRecorder& recorder, Report& report, const std::vector<std::string>& device_pass) {
  std::vector<std::string> arguments = LanguageArguments(job, language);
  // The host half is the same for every target.
  if (language == Language::kGpu && device_pass.empty()) {
    arguments.emplace_back("--cuda-host-only");
    Append(arguments, BackendOf(job).language.HostPassFlags());
  }
  Append(arguments, {"-c", "-O2", "-fPIC", "-fvisibility=hidden", "-Wno-unknown-warning-option",
                     "-Wno-pragma-once-outside-header", "-Wno-ignored-optimization-argument"});
  Append(arguments, flags.code);
  Append(arguments, device_pass);
  Append(arguments, flags.macros);
  Append(arguments, flags.search_paths);
  for (const std::string& header : flags.forced_includes) {
    Append(arguments, {"-Xclang", "-include", "-Xclang", header});
  }
  for (const std::string& directory : job.request.dialect.include_paths) {
    arguments.push_back("-isystem" + directory);
  }
  arguments.push_back("-isystem" + job.toolchain.include_directory());
  for (const std::string& directory : job.toolchain.gpu.include_directories) {
    arguments.push_back("-isystem" + directory);
  }
  Append(arguments, {path, "-o", kVirtualDirectory + "/unit.o"});

  const std::vector<std::string> frontend_arguments = Translate(job, arguments, recorder, report);
  auto invocation = std::make_shared<clang::CompilerInvocation>();
  Diagnostics diagnostics(report);
  const std::vector<const char*> pointers = Pointers(frontend_arguments);
  clang::CompilerInvocation::CreateFromArgs(*invocation, llvm::ArrayRef(pointers).drop_front(),
                                            diagnostics.engine);
  diagnostics.collector.Flush();
  report.StopOnErrors();
  const clang::SanitizerMask untrapped =
      invocation->getLangOpts().Sanitize.Mask & ~invocation->getCodeGenOpts().SanitizeTrap.Mask;
  if (untrapped)
    report.Fail({{}, std::string("cannot use these sanitizers: ") + kNoSanitizerRuntime});
  RequireSystemHeaders(job.toolchain, invocation->getHeaderSearchOpts(), language, report);
  // The driver expects a process that exits after one compilation.
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getCodeGenOpts().DisableFree = false;
  invocation->getCodeGenOpts().ClearASTBeforeBackend = false;
  invocation->getFrontendOpts().SkipFunctionBodies =
      language == Language::kGpu && device_pass.empty();
  return invocation;
}

std::vector<std::string> MakeLinkerCommand(const Job& job,
                                           const std::vector<std::string>& arguments,
                                           cache::InputRecorder& recorder, Report& report) {
  // LLD defines __dso_handle, and a library that is never unloaded needs nothing else from crt*.o.
  std::vector<std::string> command = {"--driver-mode=g++"};
  const std::string& output = job.request.dialect.output;
  if (output == "library") command.emplace_back("-shared");
  if (output == "library" && !job.request.dialect.stands_in) command.emplace_back("-nostartfiles");
  if (output == "object") Append(command, {"-r", "-nostdlib"});
  Append(command, RespellForClang(arguments));
  command = Translate(job, command, recorder, report);
  command.insert(command.begin(), "ld.lld");
  if (const std::string sysroot = job.toolchain.sysroot();
      !sysroot.empty() && !HasFlag(arguments, {"--sysroot"})) {
    // The user's libraries may need newer run-time libraries than the extra's.
    command.insert(command.begin() + 1, "--allow-shlib-undefined");
    // For the C library, if the user's own GCC has none.
    const std::string releases = sysroot + "/lib/gcc/x86_64-linux-gnu/";
    for (const std::string& release : cache::ListDirectory(releases))
      command.push_back("-L" + releases + release);
  }
  return command;
}

}  // namespace hotjit::compiler
