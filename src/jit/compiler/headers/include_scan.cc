#include "src/jit/compiler/headers/include_scan.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/FrontendAction.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/directives.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/gcc/pragmas.h"
#include "src/jit/compiler/headers/name_watch.h"
#include "src/jit/compiler/headers/precompile.h"
#include "src/jit/compiler/headers/skipped_includes.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Whether a pragma leaves the meaning of later headers as it is. `words` start after "pragma".
bool IsHarmless(llvm::ArrayRef<std::string> words) {
  const bool is_gccs = !words.empty() && words[0] == "GCC";
  if (!words.empty() && IsOneOf(words[0], {"GCC", "clang"})) words = words.drop_front();
  return words.empty() || StartsWithAny(words[0], {"diag", "nv_diag"}) ||
         IsOneOf(words[0], {"once", "unroll", "nounroll", "loop", "ivdep", "message", "warning",
                            "region", "endregion", "system_header", "nv_exec_check_disable"}) ||
         IsOneOf(words[0],
                 {"target", "push_options", "pop_options", "reset_options", "novector"}) ||
         (is_gccs && words[0] == "optimize") ||
         (words[0] == "omp" && !llvm::is_contained(words, "begin") &&
          !llvm::is_contained(words, "target"));
}

// The headers of the compiler and of the C and C++ libraries need no `#pragma GCC target`.
bool WorksForAnyTarget(const Header& header) {
  return header.origin == Origin::kToolkit ||
         (header.origin == Origin::kSystem &&
          (header.name.find('/') == std::string::npos ||
           StartsWithAny(header.name, {"bits/", "sys/", "ext/", "hotjit/"})));
}

class Scanner : public NameWatch {
 public:
  Scanner(clang::Preprocessor& preprocessor, const Origins& origins, Session& session,
          const Headers& headers, StableHeaders& stable, const GccOptions& gcc, IncludeScan& scan)
      : NameWatch(preprocessor),
        sources_(preprocessor.getSourceManager()),
        origins_(origins),
        request_(session.job.request),
        recorder_(session.recorder),
        headers_(headers),
        skipped_(headers, origins),
        stable_(stable),
        gcc_(gcc),
        scan_(scan) {}

  void Run() {
    preprocessor_.EnterMainSourceFile();
    clang::Token token;
    for (preprocessor_.Lex(token); token.isNot(clang::tok::eof); preprocessor_.Lex(token)) {
      if (!scan_.run.empty()) EndRun();
      if (has_ended_ || token.isAnnotation()) continue;
      NoteToken(token);
      scan_.earlier_code.Add(token);
    }
    if (HasFailed() && !scan_.run.empty()) scan_.may_find_more = true;
  }

  void InclusionDirective(clang::SourceLocation /*hash*/, const clang::Token& keyword,
                          llvm::StringRef name, bool /*is_angled*/, clang::CharSourceRange range,
                          clang::OptionalFileEntryRef file, llvm::StringRef search_path,
                          llvm::StringRef /*relative_path*/, const clang::Module* /*module*/,
                          bool /*is_imported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    name_ = name;
    // A header beside the one that includes it has no name by which a prelude could find it.
    is_found_by_name_ = keyword.getIdentifierInfo()->getName() == "include" &&
                        origins_.IsSearchFolder(search_path.str());
    is_quoted_ = *sources_.getCharacterData(range.getBegin()) != '<';
    // An earlier header of the run may define the macro that names this one.
    if (!scan_.run.empty() && range.getBegin().isMacroID()) EndRun();
    if (file) NoteIfOfDialect(origins_.Classify(file->getName().str()));
  }

  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                        clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                        clang::SourceLocation /*location*/) override {
    const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    if (reason != LexedFileChangeReason::EnterFile || !entry) return;
    const Header header = origins_.Classify(entry->getName().str());
    const bool is_main = file == sources_.getMainFileID();
    if (!is_main && skipped_.Skips(header.path)) {
      SkipRestOfFile(preprocessor_, file);
    } else if (is_main || !stable_.Has(header, name_, entry->getSize())) {
      EnterOwnFile(file, header);
    } else if (!IsRepeated(header)) {
      AddToRun(header);
      SkipRestOfFile(preprocessor_, file);
    }
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    const char* begin = sources_.getCharacterData(range.getBegin());
    const llvm::StringRef text(begin, sources_.getCharacterData(range.getEnd()) - begin);
    if (!text.contains("include")) return;
    scan_.has_skipped_include = true;
    if (!scan_.run.empty()) scan_.may_find_more = true;
  }

  void Ifndef(clang::SourceLocation location, const clang::Token& name,
              const clang::MacroDefinition& macro) override {
    if (!macro && starting_file_ == sources_.getFileID(location)) {
      guard_ = name.getIdentifierInfo();
      if (!scan_.run.empty()) pending_guards_.push_back(guard_->getName().str());
    }
    NameWatch::Ifndef(location, name, macro);
  }

  void MacroDefined(const clang::Token& name, const clang::MacroDirective* directive) override {
    if (!scan_.run.empty() && name.getIdentifierInfo() != guard_) EndRun();
    guard_ = nullptr;
    NameWatch::MacroDefined(name, directive);
  }

  void MacroUndefined(const clang::Token& name, const clang::MacroDefinition& macro,
                      const clang::MacroDirective* directive) override {
    if (!scan_.run.empty()) EndRun();
    NameWatch::MacroUndefined(name, macro, directive);
  }

  void PragmaDirective(clang::SourceLocation location,
                       clang::PragmaIntroducerKind introducer) override {
    if (has_ended_) return;
    bool is_harmless = scan_.earlier_code.is_in_braces();
    if (introducer == clang::PIK_HashPragma) {
      const auto [file, offset] = sources_.getDecomposedLoc(location);
      const std::vector<std::string> words =
          ReadDirectiveWords(sources_.getBufferData(file), offset);
      is_harmless = IsHarmless(llvm::ArrayRef(words).drop_front(2));
    }
    if (!is_harmless) EndRun();
  }

 private:
  // The run's headers may define what the condition asks about. An include guard is taken on trust
  // here, and checked once they have been read.
  void OnCondition(clang::SourceLocation /*location*/) override {
    const bool is_guard = guard_ != nullptr && starting_file_.isValid();
    starting_file_ = {};
    if (!scan_.run.empty() && !is_guard) EndRun();
  }

  void EnterOwnFile(clang::FileID file, const Header& header) {
    if (file != sources_.getMainFileID()) starting_file_ = file;
    guard_ = nullptr;
    if (!has_ended_) scan_.earlier_code.AddFile(RealPath(header.path));
    if (!request_.is_native() && file != sources_.getMainFileID())
      AddWords(sources_.getBufferData(file).str(), scan_.words);
  }

  // A header with no guard, such as <assert.h>, is meant to be read each time.
  bool IsRepeated(const Header& header) const {
    return headers_.prelude->ChainHas(
        Fact::kEnters, header.origin == Origin::kUser ? RealPath(header.path) : header.path);
  }

  void NoteIfOfDialect(const Header& header) {
    const Library* library = LibraryOfDialect(request_);
    if (library == nullptr || header.origin == Origin::kUser ||
        HasAnyPrefix(header.name, library->names().standalone_headers) ||
        !(HasAnyPrefix(header.name, library->names().header_prefixes) ||
          llvm::is_contained(request_.dialect.main_headers, header.name))) {
      return;
    }
    if (!has_seen_main_header_) scan_.macros_at_dialect.merge(ChangedMacros());
    if (llvm::is_contained(request_.dialect.main_headers, header.name))
      has_seen_main_header_ = true;
    scan_.dialect_headers.insert(header.name);
  }

  void AddToRun(const Header& header) {
    if (has_ended_ || HasFailed()) {
      scan_.may_find_more = !scan_.run.empty();
      return;
    }
    if (llvm::any_of(scan_.run, [&](const auto& other) { return other.path == header.path; }))
      return;
    const bool is_users = header.origin == Origin::kUser;
    if (!scan_.earlier_code.AllowsMove() || (!is_found_by_name_ && !is_users) ||
        (!gcc_.target.empty() && !WorksForAnyTarget(header)) ||
        header.path.find_first_of("\"\n\r") != std::string::npos) {
      return EndRun();
    }
    if (scan_.run.empty()) BeginRun();
    Append(scan_.guards, std::exchange(pending_guards_, {}));
    scan_.run.push_back({SpellForPrelude(header), header.path,
                         is_users ? StableHeaders::LibraryOf(header, name_) : ""});
  }

  // A prelude lies in no folder of the user's, so a name in quotes may find another file from
  // there.
  std::string SpellForPrelude(const Header& header) const {
    if (is_found_by_name_ && !is_quoted_) return "<" + name_ + ">";
    const std::optional<Header> found = origins_.Resolve(name_, kVirtualDirectory, recorder_);
    return "\"" + (found && found->path == header.path ? name_ : header.path) + "\"";
  }

  // That may be for want of a macro from the run's headers.
  bool HasFailed() const { return preprocessor_.getDiagnostics().hasErrorOccurred(); }

  void BeginRun() {
    scan_.macros = ChangedMacros();
    for (const clang::IdentifierInfo* name : mentioned())
      scan_.earlier_code.AddName(name->getName());
  }

  void EndRun() { has_ended_ = true; }

  const clang::SourceManager& sources_;
  const Origins& origins_;
  const Request& request_;
  cache::InputRecorder& recorder_;
  const Headers& headers_;
  SkippedIncludes skipped_;
  StableHeaders& stable_;
  const GccOptions& gcc_;
  IncludeScan& scan_;

  // Of the latest #include.
  std::string name_;
  bool is_found_by_name_ = false;
  bool is_quoted_ = false;

  clang::FileID starting_file_;  // one of the user's, until its first condition
  const clang::IdentifierInfo* guard_ = nullptr;
  std::vector<std::string> pending_guards_;  // they matter only if another header joins the run
  bool has_seen_main_header_ = false;
  bool has_ended_ = false;
};

// Unlike Clang's own action for preprocessing, this loads the precompiled headers.
class ScanAction : public clang::ASTFrontendAction {
 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<clang::ASTConsumer>();
  }
};

}  // namespace

IncludeScan ScanIncludes(Session& session, const UnitSource& source, const Headers& headers,
                         StableHeaders& stable) {
  IncludeScan scan;
  // The parse will report the errors.
  clang::IgnoringDiagConsumer ignored;
  std::optional<Origins> origins;
  clang::CompilerInstance compiler(std::make_shared<clang::CompilerInvocation>(*source.invocation));
  UsePrelude(compiler, session.job, headers.prelude.get(), session.recorder,
             {{source.path, source.text}});
  compiler.createDiagnostics(&ignored, /*ShouldOwnClient=*/false);
  compiler.getDiagnostics().setIgnoreAllWarnings(true);
  ScanAction action;
  if (!compiler.createTarget() ||
      !action.BeginSourceFile(compiler, compiler.getFrontendOpts().Inputs[0])) {
    return scan;
  }
  clang::Preprocessor& preprocessor = compiler.getPreprocessor();
  origins.emplace(session.job, source.flags, compiler.getHeaderSearchOpts(),
                  compiler.getSourceManager());
  if (source.is_gpu()) BackendOf(session.job).language.PoseAsVendorCompiler(preprocessor, *origins);
  auto owned = std::make_unique<Scanner>(preprocessor, *origins, session, headers, stable,
                                         HandleGccPragmas(compiler), scan);
  Scanner& scanner = *owned;
  preprocessor.addPPCallbacks(std::move(owned));
  scanner.Run();
  action.EndSourceFile();
  return scan;
}

void AddWords(const std::string& text, llvm::StringSet<>& words) {
  const std::vector<RawToken> tokens = LexRaw(text, PlainCpp());
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_identifier()) continue;
    words.insert(tokens[i].text);
    if (i >= 2 && tokens[i - 1].text == "::")
      words.insert(tokens[i - 2].text + "::" + tokens[i].text);
  }
}

}  // namespace hotjit::compiler
