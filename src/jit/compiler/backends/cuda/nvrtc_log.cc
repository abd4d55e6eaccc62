#include "src/jit/compiler/backends/cuda/nvrtc_log.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/device/log_places.h"

namespace hotjit::compiler {
namespace {

// NVRTC indents the source line and its caret by this much.
constexpr size_t kExcerptIndent = 2;

// For "... at line 6" and "... at line 6 of file", under an error in a template.
void AddContext(llvm::StringRef line, const std::string& error_file, const Slice& slice,
                Problem& problem) {
  static const llvm::Regex kContext("^(.*) at line ([0-9]+)( of (.*))?$");
  llvm::SmallVector<llvm::StringRef> match;
  if (!kContext.match(line, &match)) {
    if (line != "detected during:") problem.notes.push_back({{}, line.str()});
    return;
  }
  const Place place = PlaceIn(slice, match[4].empty() ? error_file : match[4], ToNumber(match[2]));
  const bool is_users = slice.originals.contains(place.file);
  if (is_users && !slice.originals.contains(problem.place.file)) {
    problem.notes.insert(problem.notes.begin(), {problem.place, "reported here"});
    problem.place = place;
  }
  problem.notes.push_back({is_users ? place : Place(), match[1].str()});
}

enum class Severity : uint8_t { kWarning, kError };

std::vector<Problem> Read(const DeviceCode& code, const Slice& slice, Severity wanted) {
  const bool wants_errors = wanted == Severity::kError;
  static const llvm::Regex kHeadline(
      "^(.*)\\(([0-9]+)\\): ((catastrophic |internal )?[Ee]rror|[Ww]arning|remark)( #[^:]*)?: "
      "(.*)$");
  static const llvm::Regex kNote("^.*\\([0-9]+\\): note( #[^:]*)?: ");
  static const llvm::Regex kUndefined("Unresolved extern function '(.*)'");
  static const llvm::Regex kToolError("([Ee]rror|fatal) *: (.*)$");
  static const llvm::Regex kToolWarning("([Ww]arning) *: (.*)$");
  llvm::SmallVector<llvm::StringRef> lines;
  llvm::StringRef(code.log).split(lines, '\n');

  std::vector<Problem> errors;
  std::string error_file;
  bool is_inside_error = false;
  bool is_inside_note = false;
  for (size_t i = 0; i < lines.size(); ++i) {
    const llvm::StringRef line = lines[i];
    llvm::SmallVector<llvm::StringRef> match;
    if (line.starts_with(" ")) {
      if (!is_inside_error) continue;
      if (i + 1 < lines.size() && lines[i + 1].trim() == "^") {
        Place& place = errors.back().place;
        const size_t column = lines[++i].find('^') + 1 - kExcerptIndent;
        if (is_inside_note) continue;
        if (place.source_line.empty()) place.source_line = line.substr(kExcerptIndent);
        place.column = static_cast<int>(column);
      } else {
        AddContext(line.trim(), error_file, slice, errors.back());
      }
      continue;
    }
    // The instantiations that led to an error follow its notes.
    is_inside_note = kNote.match(line);
    if (is_inside_note) continue;
    is_inside_error = false;
    if (kHeadline.match(line, &match)) {
      is_inside_error = match[3].ends_with(wants_errors ? "rror" : "arning");
      error_file = match[1];
      if (is_inside_error)
        errors.push_back({PlaceIn(slice, match[1], ToNumber(match[2])), match[6].str()});
    } else if (wants_errors && kUndefined.match(line, &match)) {
      errors.push_back(UndefinedFunction(llvm::demangle(match[1]), slice));
    } else if ((wants_errors ? kToolError : kToolWarning).match(line, &match)) {
      errors.push_back({{}, match[2].str() + " (device code for " + code.target + ")"});
    }
  }
  return errors;
}

}  // namespace

std::vector<Problem> ReadNvrtcErrors(const DeviceCode& code, const Slice& slice) {
  return Read(code, slice, Severity::kError);
}

std::vector<Problem> ReadNvrtcWarnings(const DeviceCode& code, const Slice& slice) {
  return Read(code, slice, Severity::kWarning);
}

}  // namespace hotjit::compiler
