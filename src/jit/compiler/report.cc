#include "src/jit/compiler/report.h"

#include <algorithm>

namespace hotjit::compiler {
namespace {

constexpr size_t kErrorsInMessage = 5;
constexpr size_t kNotesInMessage = 6;
// Generated sources can be one very long line.
constexpr size_t kExcerptRadius = 160;

bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

std::string Excerpt(const Place& place) {
  const size_t caret = std::min<size_t>(std::max(place.column, 1) - 1, place.source_line.size());
  const size_t begin = caret > kExcerptRadius ? caret - kExcerptRadius : 0;
  std::string indent;
  for (const char byte : place.source_line.substr(begin, caret - begin)) {
    if (!IsContinuationByte(byte)) indent += byte == '\t' ? '\t' : ' ';
  }
  std::string number = std::to_string(place.line);
  number.insert(0, std::max<size_t>(number.size(), 5) - number.size(), ' ');
  return number + " | " + place.source_line.substr(begin, 2 * kExcerptRadius) + "\n" +
         std::string(number.size(), ' ') + " | " + indent + "^\n";
}

std::string Format(const Place& place, const std::string& severity, const std::string& text) {
  std::string headline = severity + ": " + text + "\n";
  if (place.file.empty()) return headline;
  return place.file + ":" + std::to_string(place.line) + ":" + std::to_string(place.column) + ": " +
         headline + (place.source_line.empty() ? "" : Excerpt(place));
}

std::string Format(const Problem& problem, const std::string& severity, size_t note_limit) {
  std::string text = Format(problem.place, severity, problem.text);
  for (size_t i = 0; i < std::min(problem.notes.size(), note_limit); ++i) {
    text += Format(problem.notes[i].place, "note", problem.notes[i].text);
  }
  return text;
}

}  // namespace

std::string NameAt(const Place& place) {
  std::string name;
  for (size_t at = std::max(place.column, 1) - 1; at < place.source_line.size(); ++at) {
    const unsigned char letter = place.source_line[at];
    if (std::isalnum(letter) == 0 && letter != '_') break;
    name += static_cast<char>(letter);
  }
  return name;
}

void Report::AddError(const Problem& problem) {
  const Place& place = problem.place;
  if (!has_errors()) {
    first_cause_ = problem.cause;
    first_missing_name_ = problem.missing;
  }
  diagnostics_.push_back({place.file, place.line, place.column, problem.text});
  if (diagnostics_.size() <= kErrorsInMessage) errors_ += Format(problem, "error", kNotesInMessage);
  log_ += Format(problem, "error", SIZE_MAX);
}

void Report::AddWarning(const Problem& problem) { log_ += Format(problem, "warning", SIZE_MAX); }

void Report::AddRemark(const Problem& problem) { log_ += Format(problem, "remark", SIZE_MAX); }

std::string Report::FirstErrorWithPlace() const {
  const Diagnostic& first = diagnostics_.at(0);
  if (first.file.empty()) return first.message;
  return first.file + ":" + std::to_string(first.line) + ": " + first.message;
}

void Report::Merge(const Report& other) {
  if (!has_errors()) {
    first_cause_ = other.first_cause_;
    first_missing_name_ = other.first_missing_name_;
  }
  diagnostics_.insert(diagnostics_.end(), other.diagnostics_.begin(), other.diagnostics_.end());
  errors_ += other.errors_;
  log_ += other.log_;
}

void Report::MoveInto(Reply& reply) {
  if (diagnostics_.size() > kErrorsInMessage) {
    errors_ +=
        "... and " + std::to_string(diagnostics_.size() - kErrorsInMessage) + " more in the log\n";
  }
  if (!errors_.empty()) errors_.pop_back();
  reply.error = std::move(errors_);
  reply.diagnostics = std::move(diagnostics_);
  reply.description.log = std::move(log_);
}

}  // namespace hotjit::compiler
