#include "src/jit/compiler/prelude.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Serialization/ASTWriter.h>

#include <set>

#include "cache/digest.h"
#include "cache/store.h"
#include "src/jit/compiler/clang_diagnostics.h"
#include "src/jit/compiler/driver.h"
#include "src/jit/compiler/gpu/backend.h"
#include "src/jit/compiler/gpu/device_bodies.h"
#include "src/jit/native_cpu.h"
#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

constexpr size_t kPreludesInMemory = 4;

std::string SourceFor(const Job& job, Language language) {
  std::string source;
  for (const std::string& header : PreludeHeaders(job, language)) {
    source += "#include <" + header + ">\n";
  }
  return source;
}

// Other macros take effect after the prelude, so that -DBLOCK=128 does not need one of its own.
bool MacroCanChangePrelude(const std::string& flag) {
  const std::string name = flag.substr(2);
  if (name.starts_with("__CUDA_ARCH_LIST__")) return false;
  return StartsWithAny(name, {"_", "NDEBUG", "CUDA", "HIP", "DLPACK", "HOTJIT", "GLIBC"});
}

HostFlags RelevantFlags(const HostFlags& flags) {
  HostFlags relevant;
  for (const std::string& flag : flags.code) {
    const bool is_warning = flag.starts_with("-W") && !flag.starts_with("-Wp,");
    if (is_warning || StartsWithAny(flag, {"-g", "-pedantic"}) || flag == "-w") continue;
    // Headers can tell only whether there is optimisation. The default is -O2, and the last wins.
    if (flag.starts_with("-O")) {
      std::erase_if(relevant.code,
                    [](const std::string& other) { return other.starts_with("-O"); });
    }
    if (!IsOneOf(flag, {"-O", "-O1", "-O2", "-O3"})) relevant.code.push_back(flag);
  }
  std::ranges::copy_if(flags.macros, std::back_inserter(relevant.macros), MacroCanChangePrelude);
  return relevant;
}

class IncludeLog : public clang::PPCallbacks {
 public:
  explicit IncludeLog(std::set<std::string>& names) : names_(names) {}

  void InclusionDirective(clang::SourceLocation /*hash*/, const clang::Token& /*keyword*/,
                          llvm::StringRef name, bool /*is_angled*/,
                          clang::CharSourceRange /*range*/, clang::OptionalFileEntryRef /*file*/,
                          llvm::StringRef /*search_path*/, llvm::StringRef /*relative_path*/,
                          const clang::Module* /*module*/, bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    names_.insert(name.str());
  }

 private:
  std::set<std::string>& names_;
};

class PrecompileAction : public clang::ASTFrontendAction {
 public:
  std::shared_ptr<clang::PCHBuffer> output = std::make_shared<clang::PCHBuffer>();
  std::set<std::string> included_names;

 protected:
  clang::TranslationUnitKind getTranslationUnitKind() override { return clang::TU_Prefix; }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<IncludeLog>(included_names));
    return SkipDeviceBodies(std::make_unique<clang::PCHGenerator>(
        compiler.getPreprocessor(), compiler.getModuleCache(), "prelude.pch", "", output,
        compiler.getCodeGenOpts(), llvm::ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false));
  }
};

cache::Entry Precompile(const Job& job, Language language, const HostFlags& flags,
                        const std::string& key, Report& report) {
  const int64_t started_ns = cache::NowNs();
  const std::string source = SourceFor(job, language);
  cache::InputRecorder recorder(job.toolchain.environment);
  // Its warnings would appear in one module's log, depending on which came first.
  HostFlags quiet = flags;
  quiet.code.emplace_back("-w");
  DiagnosticCollector collector(report);
  clang::CompilerInstance compiler(
      MakeInvocation(job, language, quiet, kPreludeSourcePath, report));
  compiler.getLangOpts().CompilingPCH = true;
  compiler.getDiagnosticOpts().ShowCarets = false;
  compiler.setVirtualFileSystem(MakeFileSystem(recorder, {{kPreludeSourcePath, source}}));
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  PrecompileAction action;
  compiler.ExecuteAction(action);
  collector.Flush();
  if (!action.output->IsComplete) {
    report.Fail({{},
                 "hotjit's own headers did not compile. It needs the system's C and C++ headers "
                 "(on Debian, the package g++), and flags that they accept"});
  }
  const double seconds = static_cast<double>(cache::NowNs() - started_ns) / 1e9;
  return {{key, "prelude", language == Language::kGpu ? "gpu" : "host", cache::NowNs(), seconds,
           recorder.Finish()},
          std::string(action.output->Data.data(), action.output->Data.size()),
          Join({action.included_names.begin(), action.included_names.end()}, "\n"),
          ""};
}

std::shared_ptr<const Prelude> FindOrPrecompile(const Job& job, Language language,
                                                const HostFlags& flags, Report& report) {
  // A precompiled header holds absolute paths, so a moved installation needs a new one.
  const cache::Environment& environment = job.toolchain.environment;
  const std::string key = cache::KeyBuilder()
                              .Add("prelude", std::to_string(static_cast<int>(language)))
                              .Add("source", SourceFor(job, language))
                              .Add("root", job.toolchain.root)
                              .Add("toolkit", job.toolchain.gpu.root)
                              .Add("code", flags.code)
                              .Add("macros", flags.macros)
                              .Add("search_paths", flags.search_paths)
                              .Add("cpu", DescribeCpuIfNative(flags))
                              .Finish();

  static std::map<std::string, std::shared_ptr<const Prelude>> in_memory;
  const std::string slot = job.cache_directory + "/" + key;
  if (const auto known = in_memory.find(slot);
      known != in_memory.end() && cache::StampOf(known->second->path) &&
      !cache::FindChange(known->second->inputs, environment)) {
    return known->second;
  }

  const cache::Store store(job.cache_directory);
  std::optional<cache::StoredEntry> stored = store.Find(key, environment).hit;
  if (stored) {
    store.NoteHit(stored->path);
  } else {
    stored = {"", Precompile(job, language, flags, key, report)};
    stored->path = store.Publish(stored->entry);
  }
  if (in_memory.size() >= kPreludesInMemory) in_memory.clear();
  cache::Entry& entry = stored->entry;
  return in_memory[slot] = std::make_shared<Prelude>(Prelude{
             SourceFor(job, language), std::move(entry.payload), Split(entry.description, "\n"),
             std::move(entry.manifest.inputs), stored->path});
}

// Whether one of the user's folders has a header that the prelude includes.
bool Shadows(const std::string& directory, const Prelude& prelude, cache::InputRecorder& recorder) {
  return std::ranges::any_of(prelude.included_names, [&](const std::string& name) {
    const std::string first_component = directory + "/" + name.substr(0, name.find('/'));
    if (cache::StampOf(first_component)) return recorder.Read(directory + "/" + name) != nullptr;
    recorder.NoteAbsent(first_component);
    return false;
  });
}

}  // namespace

std::vector<std::string> PreludeHeaders(const Job& job, Language language) {
  const std::string name =
      language == Language::kGpu ? GpuBackend::Of(job).names().runtime : "host";
  return {"hotjit/prelude/" + name + ".h"};
}

std::shared_ptr<const Prelude> GetPrelude(const Job& job, Language language, const HostFlags& flags,
                                          cache::InputRecorder& recorder, Report& report) {
  HostFlags relevant = RelevantFlags(flags);
  std::shared_ptr<const Prelude> prelude = FindOrPrecompile(job, language, relevant, report);
  const bool is_shadowed = std::ranges::any_of(flags.search_paths, [&](const std::string& flag) {
    return !flag.starts_with("-idirafter") &&
           Shadows(DirectoryOfSearchPath(flag), *prelude, recorder);
  });
  if (is_shadowed) {
    relevant.search_paths = flags.search_paths;
    prelude = FindOrPrecompile(job, language, relevant, report);
  }
  recorder.Include(prelude->inputs);
  return prelude;
}

}  // namespace hotjit::compiler
