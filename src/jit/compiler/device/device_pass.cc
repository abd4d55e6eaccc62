#include "src/jit/compiler/device/device_pass.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Lex/Pragma.h>
#include <clang/Sema/Sema.h>

#include <mutex>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/skipped_includes.h"
#include "src/jit/compiler/llvm_options.h"
#include "src/jit/compiler/threads.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// The parser reads one token ahead: the assertion lets it finish what came before the pragma.
constexpr const char* kTrailer = "\n\nstatic_assert(1, \"\");\n#pragma hotjit_ending\n";

// Joins the host pass at the end of the source, and parses the text that `wait` returns.
class EndingPragma : public clang::PragmaHandler {
 public:
  EndingPragma(clang::CompilerInstance& compiler, std::function<std::string()> wait)
      : PragmaHandler("hotjit_ending"), compiler_(compiler), wait_(std::move(wait)) {}

  void HandlePragma(clang::Preprocessor& preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token& /*name*/) override {
    preprocessor.DiscardUntilEndOfDirective();
    if (!wait_ || compiler_.getDiagnostics().hasErrorOccurred()) return;
    // This is most of the parse, and need not wait.
    compiler_.getSema().PerformPendingInstantiations();
    const clang::FileID file = compiler_.getSourceManager().createFileID(
        llvm::MemoryBuffer::getMemBufferCopy(std::exchange(wait_, {})()), clang::SrcMgr::C_User, 0,
        0, introducer.Loc);
    preprocessor.EnterSourceFile(file, nullptr, introducer.Loc);
  }

 private:
  clang::CompilerInstance& compiler_;
  std::function<std::string()> wait_;
};

template <class EmitAction>
class PassAction : public EmitAction {
 public:
  explicit PassAction(llvm::function_ref<void()> prepare) : prepare_(prepare) {}

 protected:
  void ExecuteAction() override {
    prepare_();
    EmitAction::ExecuteAction();
  }

 private:
  llvm::function_ref<void()> prepare_;
};

class RewordingCollector : public DiagnosticCollector {
 public:
  RewordingCollector(Report& report, size_t user_text_size, const DevicePass::Settings& settings)
      : DiagnosticCollector(report, user_text_size), report_(report), settings_(settings) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override {
    const auto message = settings_.messages.find(diagnostic.getID());
    if (message == settings_.messages.end())
      return DiagnosticCollector::HandleDiagnostic(level, diagnostic);
    Flush();
    ++NumErrors;
    report_.AddError(
        {PlaceOf(diagnostic.getLocation(), diagnostic.getSourceManager()), message->second});
  }

 private:
  Report& report_;
  const DevicePass::Settings& settings_;
};

std::vector<std::string> FlagsOfPass(const Request& request, const std::vector<std::string>& own) {
  // The host's -O, -g and floating-point flags do not apply to device code.
  std::vector<std::string> flags = {
      "--cuda-device-only", "-S", "-O3", "-g0", "-fno-fast-math", "-fno-math-errno", "-fno-openmp"};
  // Most warnings would repeat those of the host pass, so they are given only if they are errors.
  const auto is_fatal = [](const std::string& flag) { return flag.starts_with("-Werror"); };
  if (!request.switches.fatal_warnings && llvm::none_of(request.device_flags, is_fatal))
    flags.emplace_back("-w");
  Append(flags, own);
  return flags;
}

std::string Run(Session& session, UnitSource& source, const DevicePass::Settings& settings,
                std::future<std::string>& ending) {
  const Job& job = session.job;
  source.device_pass = FlagsOfPass(job.request, settings.flags);
  source.invocation = MakeInvocation(job, Language::kGpu, source.flags, source.path,
                                     session.recorder, session.report, source.device_pass);
  const Headers headers = GetHeaders(session, source);
  if (settings.emits_lines) {
    clang::CodeGenOptions& options = source.invocation->getCodeGenOpts();
    options.setDebugInfo(llvm::codegenoptions::DebugDirectivesOnly);
    options.DwarfVersion = 2;
  }

  std::unique_lock lock(llvm_options_mutex, std::defer_lock);
  std::shared_ptr<void> llvm_options;
  // An exception must not pass through Clang's frames.
  const auto wait_for_host = [&]() -> std::string {
    try {
      std::string text = ending.get();
      lock.lock();
      llvm_options = settings.set_llvm_options();
      return text;
    } catch (const std::exception& error) {
      return "#error " + Quote(error.what()) + "\n";
    }
  };

  const std::string text = source.text + kTrailer;
  RewordingCollector collector(session.report, source.text.size(), settings);
  llvm::SmallString<0> code;
  std::optional<Origins> origins;
  clang::CompilerInstance compiler(source.invocation);
  compiler.getDiagnosticOpts().ShowCarets = false;
  UsePrelude(compiler, session.job, headers.prelude.get(), session.recorder, {{source.path, text}});
  compiler.createDiagnostics(&collector, /*ShouldOwnClient=*/false);
  compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(code));
  const auto prepare = [&] {
    clang::Preprocessor& preprocessor = compiler.getPreprocessor();
    origins.emplace(job, source.flags, compiler.getHeaderSearchOpts(), compiler.getSourceManager());
    SkipPrecompiledIncludes(preprocessor, headers, *origins);
    BackendOf(job).language.PoseAsVendorCompiler(preprocessor, *origins);
    preprocessor.AddPragmaHandler(new EndingPragma(compiler, wait_for_host));
    settings.prepare(compiler);
  };
  std::unique_ptr<clang::FrontendAction> action;
  if (settings.emits_object) {
    action = std::make_unique<PassAction<clang::EmitObjAction>>(prepare);
  } else {
    action = std::make_unique<PassAction<clang::EmitAssemblyAction>>(prepare);
  }
  compiler.ExecuteAction(*action);
  collector.Flush();
  return code.str().str();
}

}  // namespace

DevicePass::DevicePass(const Session& session, const UnitSource& source, Configure configure)
    : session_(std::make_shared<Session>(session.job, [](std::string_view /*activity*/) {})) {
  session_->shortcuts_allowed = session.shortcuts_allowed;
  UnitSource copy = source;
  copy.unit = &session_->job.request.units[source.index];
  code_ = RunInBackground([session = session_, source = std::move(copy),
                           configure = std::move(configure),
                           ending = ending_.get_future()]() mutable -> std::string {
    static std::mutex one_at_a_time;  // for the memory that each may take
    const std::lock_guard lock(one_at_a_time);
    try {
      return Run(*session, source, configure(*session), ending);
    } catch (const BuildStopped&) {
      return "";
    }
  });
}

std::string DevicePass::Finish(Session& session) {
  std::string code = code_.get();
  session.recorder.Include(session_->recorder.Finish());
  session.report.Merge(session_->report);
  session.shortcuts_taken.leaves_out_headers |= session_->shortcuts_taken.leaves_out_headers;
  session.shortcuts_taken.adds_headers |= session_->shortcuts_taken.adds_headers;
  session.report.StopOnErrors();
  return code;
}

}  // namespace hotjit::compiler
