#ifndef HOTJIT_JIT_COMPILER_REPORT_H_
#define HOTJIT_JIT_COMPILER_REPORT_H_

#include <string>
#include <vector>

#include "src/jit/client/protocol.h"

namespace hotjit::compiler {

struct Place {
  std::string file;  // empty if there is none
  int line = 0;
  int column = 0;
  std::string source_line;
};
HOTJIT_FIELDS(Place, file, line, column, source_line)

struct Note {
  Place place;
  std::string text;
};

// What is known of an error's cause.
enum class Cause : uint8_t {
  kOther,
  kMayLackHeader,
  kClashWithHeader,  // it involves what a library's header declares or defines
};

// The name that an error found undeclared. Of a host header, device code could use only a macro.
struct MissingName {
  std::string name;  // empty for any other error
  bool is_in_device_code = false;
};

// The identifier that starts at the place, if one does.
std::string NameAt(const Place& place);

struct Problem {
  Place place;
  std::string text;
  std::vector<Note> notes = {};
  Cause cause = Cause::kOther;
  MissingName missing = {};
};

// Thrown once the reason is in the Report. It must not pass through Clang's own frames.
struct BuildStopped {};

// What the tools said, in one format.
class Report {
 public:
  void AddError(const Problem& problem);
  void AddWarning(const Problem& problem);
  void AddRemark(const Problem& problem);
  void AddToLog(const std::string& text) { log_ += text; }

  const std::string& log() const { return log_; }
  bool has_errors() const { return !diagnostics_.empty(); }
  const std::string& first_error() const { return diagnostics_.at(0).message; }
  std::string FirstErrorWithPlace() const;
  Cause first_cause() const { return first_cause_; }
  const MissingName& first_missing_name() const { return first_missing_name_; }
  void StopOnErrors() const {
    if (has_errors()) throw BuildStopped();
  }
  [[noreturn]] void Fail(const Problem& problem) {
    AddError(problem);
    throw BuildStopped();
  }

  // Adds what another thread's work has reported.
  void Merge(const Report& other);
  void MoveInto(Reply& reply);

 private:
  std::vector<Diagnostic> diagnostics_;
  Cause first_cause_ = Cause::kOther;
  MissingName first_missing_name_;
  std::string errors_;
  std::string log_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_REPORT_H_
