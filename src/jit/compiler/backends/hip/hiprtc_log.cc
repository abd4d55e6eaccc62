#include "src/jit/compiler/backends/hip/hiprtc_log.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "src/jit/compiler/device/log_places.h"

namespace hotjit::compiler {
namespace {

void AddNote(const Place& place, const std::string& text, const Slice& slice, Problem& error) {
  // The line that instantiated a library's template is the one that the user can change.
  if (!slice.originals.contains(error.place.file) && slice.originals.contains(place.file) &&
      text.starts_with("in instantiation of") && error.text.starts_with("static")) {
    error.notes.insert(error.notes.begin(), {std::exchange(error.place, place), "reported here"});
  }
  error.notes.push_back({place, text});
}

}  // namespace

std::vector<Problem> ReadHiprtcErrors(const DeviceCode& code, const Slice& slice) {
  static const llvm::Regex kHeadline(
      "^([^ ].*):([0-9]+):([0-9]+): (fatal error|error|warning|remark|note): (.*)$");
  static const llvm::Regex kUndefined("lld: error: undefined [a-z ]*symbol: (.*)$");
  static const llvm::Regex kToolError("^([a-z.-]+: )?error: (.*)$");
  std::vector<Problem> errors;
  bool is_inside_error = false;
  for (const llvm::StringRef line : llvm::split(code.log, '\n')) {
    llvm::SmallVector<llvm::StringRef> match;
    if (kHeadline.match(line, &match)) {
      Place place = PlaceIn(slice, match[1], ToNumber(match[2]));
      place.column = ToNumber(match[3]);
      if (match[4] != "note") {
        is_inside_error = match[4].ends_with("error");
        if (is_inside_error) errors.push_back({place, match[5].str()});
      } else if (is_inside_error) {
        AddNote(place, match[5].str(), slice, errors.back());
      }
    } else if (kUndefined.match(line, &match)) {
      errors.push_back(UndefinedFunction(match[1].str(), slice));
    } else if (kToolError.match(line, &match)) {
      errors.push_back({{}, match[2].str() + " (device code for " + code.target + ")"});
    }
  }
  return errors;
}

}  // namespace hotjit::compiler
