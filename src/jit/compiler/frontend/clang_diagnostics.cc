#include "src/jit/compiler/frontend/clang_diagnostics.h"

#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <llvm/ADT/SmallString.h>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/frontend/missing_system_files.h"
#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {
namespace {

bool IsUserCode(clang::SourceLocation location, const clang::SourceManager& sources) {
  location = sources.getFileLoc(location);
  return location.isValid() && !sources.isInSystemHeader(location) &&
         !sources.getFilename(location).starts_with(kPreludePrefix) &&
         !sources.isInPredefinedFile(location);
}

// Whether the diagnostic lies in a precompiled header, and says that two things there and in the
// source exclude each other. A candidate that did not match says nothing of the kind.
bool ShowsClash(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) {
  namespace diag = clang::diag;
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  return sources.isLoadedSourceLocation(sources.getSpellingLoc(diagnostic.getLocation())) &&
         (level != clang::DiagnosticsEngine::Note ||
          llvm::is_contained<std::initializer_list<unsigned>>(
              {diag::note_previous_definition, diag::note_previous_declaration,
               diag::note_previous_use, diag::note_template_prev_declaration,
               diag::note_ambiguous_candidate, diag::note_ovl_candidate,
               diag::note_instantiation_required_here, diag::note_using_decl_target,
               diag::note_using_decl_conflict, diag::note_prev_partial_spec_here,
               diag::note_partial_spec_match},
              diagnostic.getID()));
}

std::string FindMissingName(const clang::Diagnostic& diagnostic) {
  namespace diag = clang::diag;
  if (!llvm::is_contained<std::initializer_list<unsigned>>(
          {diag::err_undeclared_var_use, diag::err_undeclared_var_use_suggest,
           diag::err_unknown_typename, diag::err_unknown_typename_suggest, diag::err_no_member,
           diag::err_no_member_suggest},
          diagnostic.getID()))
    return "";
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  return NameAt(PlaceOf(sources.getSpellingLoc(diagnostic.getLocation()), sources));
}

bool IsMissingSemicolon(const clang::Diagnostic& diagnostic) {
  return diagnostic.getID() == clang::diag::err_expected_semi_after_expr ||
         diagnostic.getID() == clang::diag::err_expected_semi_after_stmt ||
         diagnostic.getID() == clang::diag::err_expected_semi_declaration;
}

// Adds the likely remedy to the errors that come from using the wrong argument or entry point.
std::string Explain(const clang::Diagnostic& diagnostic, const std::string& text) {
  if (text == "unknown type name '__global__'" || text == "unknown type name '__device__'") {
    return text + "; GPU code belongs in cuda_sources, or in a .cu or .hip file";
  }
  if (diagnostic.getID() != clang::diag::err_pp_file_not_found) return text;
  const llvm::StringRef header = diagnostic.getArgStdStr(0);
  if (header == "Python.h") {
    return text + "; it belongs in `sysconfig.get_path('include')`. If it is not there, " +
           kInstallPythonHeaders;
  }
  for (const Library* library : AllLibraries()) {
    const LibraryNames& names = library->names();
    if (names.missing_header_hint != nullptr && HasAnyPrefix(header, names.header_prefixes)) {
      return text + ": " + names.missing_header_hint;
    }
  }
  for (const GpuBackend* backend : AllBackends()) {
    if (header.starts_with(backend->names.header_prefix))
      return text + "; " + backend->names.missing_header_hint;
  }
  return text;
}

}  // namespace

Place PlaceOf(clang::SourceLocation location, const clang::SourceManager& sources) {
  location = sources.getFileLoc(location);
  const clang::PresumedLoc presumed = sources.getPresumedLoc(location);
  if (presumed.isInvalid()) return {};
  const auto [file, offset] = sources.getDecomposedLoc(location);
  const llvm::StringRef text = sources.getBufferData(file);
  const size_t begin = text.take_front(offset).rfind('\n') + 1;
  return {presumed.getFilename(), static_cast<int>(presumed.getLine()),
          static_cast<int>(presumed.getColumn()),
          text.slice(begin, text.find('\n', begin)).rtrim('\r').str()};
}

// A missing brace is noticed only in what follows the user's text.
clang::SourceLocation DiagnosticCollector::ClampToUserText(
    clang::SourceLocation location, const clang::SourceManager& sources) const {
  const auto [file, offset] = sources.getDecomposedExpansionLoc(location);
  if (file != sources.getMainFileID() || offset < user_text_size_) return location;
  const size_t end = sources.getBufferData(file).take_front(user_text_size_).rtrim().size();
  return sources.getComposedLoc(file, end);
}

void DiagnosticCollector::Begin(const std::string& text, clang::SourceLocation location,
                                const clang::SourceManager& sources) {
  pending_ = Problem{PlaceOf(location, sources), text};
  pending_is_in_user_code_ = IsUserCode(location, sources);
  const clang::SourceLocation spelling = sources.getSpellingLoc(location);
  if (spelling != sources.getFileLoc(location) && IsUserCode(spelling, sources) &&
      !sources.isWrittenInScratchSpace(spelling)) {
    pending_->notes.push_back({PlaceOf(spelling, sources), "expanded from this macro"});
  }
  while (location.isValid() && !IsUserCode(location, sources)) {
    location = sources.getIncludeLoc(sources.getFileID(sources.getFileLoc(location)));
  }
  if (location.isValid()) include_line_ = PlaceOf(ClampToUserText(location, sources), sources);
}

void DiagnosticCollector::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                           const clang::Diagnostic& diagnostic) {
  DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  llvm::SmallString<256> formatted;
  diagnostic.FormatDiagnostic(formatted);
  const std::string text = Explain(diagnostic, formatted.str().str());
  const bool has_place = diagnostic.hasSourceManager() && diagnostic.getLocation().isValid();

  if (level != clang::DiagnosticsEngine::Note) {
    Flush();
    pending_is_error_ = level >= clang::DiagnosticsEngine::Error;
    pending_ = Problem{{}, text};
    missing_name_ = has_place ? FindMissingName(diagnostic) : "";
    // The host pass has accepted all of the source but its device code.
    const bool may_lack_header = has_place && !IsMissingSemicolon(diagnostic) &&
                                 (!is_device_pass_ || !missing_name_.empty());
    pending_cause_ = may_lack_header ? Cause::kMayLackHeader : Cause::kOther;
    pending_is_in_user_code_ = true;
  }
  if (!pending_) return;
  if (!has_place) {
    if (level == clang::DiagnosticsEngine::Note) pending_->notes.push_back({{}, text});
    return;
  }
  if (ShowsClash(level, diagnostic)) pending_cause_ = Cause::kClashWithHeader;
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  const clang::SourceLocation location = ClampToUserText(diagnostic.getLocation(), sources);
  if (level != clang::DiagnosticsEngine::Note) {
    Begin(text, location, sources);
  } else if (!pending_is_in_user_code_ && IsUserCode(location, sources)) {
    // The line that instantiated a library's template is the one that the user can change.
    pending_->notes.insert(pending_->notes.begin(), {pending_->place, "reported here"});
    pending_->notes.push_back({{}, text});
    pending_->place = PlaceOf(location, sources);
    pending_is_in_user_code_ = true;
  } else {
    pending_->notes.push_back({PlaceOf(location, sources), text});
  }
}

void DiagnosticCollector::Flush() {
  if (!pending_) return;
  if (!pending_is_in_user_code_ && include_line_) {
    pending_->notes.insert(pending_->notes.begin(), {pending_->place, "reported here"});
    pending_->place = *include_line_;
  }
  pending_->cause = pending_cause_;
  pending_->missing = {missing_name_, is_device_pass_};
  if (pending_is_error_) {
    report_.AddError(*pending_);
  } else {
    report_.AddWarning(*pending_);
  }
  pending_.reset();
  include_line_.reset();
}

}  // namespace hotjit::compiler
