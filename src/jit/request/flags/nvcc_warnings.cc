#include "src/jit/request/flags/nvcc_warnings.h"

#include "src/jit/request/flags/flags.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// NVRTC's numbers for the warnings that nvcc has names for.
constexpr const char* kDeprecation = "1215,1444";
constexpr const char* kReorder = "1719";
constexpr const char* kNeverReferenced = "177";

void RequireNumber(const std::string& warning) {
  if (warning.find_first_not_of("0123456789") == std::string::npos) return;
  RefuseFlag("-Xcudafe ...=" + warning, "NVRTC knows warnings only by their numbers");
}

}  // namespace

void NvccWarnings::MakeFatal(const std::string& kind) {
  if (kind == "all-warnings") {
    are_all_fatal_ = true;
  } else if (IsOneOf(kind, {"reorder", "deprecated-declarations"})) {
    host_.push_back("-Werror=" + kind);
    device_.push_back(std::string("--diag-error=") + (kind == "reorder" ? kReorder : kDeprecation));
  } else if (kind != "cross-execution-space-call") {  // which is an error here in any case
    RefuseFlag("-Werror " + kind, "NVRTC and Clang have no such warning");
  }
}

void NvccWarnings::AddFrontEndOptions(const std::string& value) {
  std::string option;
  for (const std::string& word : Split(value, ",= \"")) {
    if (word.starts_with('-')) option = word;
    if (word == "--promote_warnings") {
      are_all_fatal_ = true;
    } else if (!IsOneOf(option, {"--diag_suppress", "--diag_remark", "--diag_warning",
                                 "--diag_error", "--display_error_number"})) {
      RefuseFlag("-Xcudafe " + word, "NVRTC has no such option");
    } else if (word != option && IsOneOf(option, {"--diag_suppress", "--diag_remark"})) {
      suppressed_.push_back(word);
    } else if (word != option) {
      RequireNumber(word);
      device_.push_back((option == "--diag_error" ? "--diag-error=" : "--diag-warn=") + word);
    }
  }
}

void NvccWarnings::AddTo(Request& request, bool are_disabled) const {
  std::vector<std::string>& host = request.gpu_host_flags.code;
  std::vector<std::string>& device = request.device_flags;
  request.switches.fatal_warnings = are_all_fatal_ && !are_disabled;
  if (request.switches.fatal_warnings) {
    // These go before the flags from -Xcompiler, so that those win. The warning that is turned off
    // is one that g++ does not give.
    host.insert(host.begin(), {"-Werror", "-Wno-error=vla-cxx-extension"});
    device.push_back(std::string("--diag-warn=") + kNeverReferenced);
  }
  Append(host, host_);
  Append(device, device_);
  if (silences_deprecation_) {
    host.emplace_back("-Wno-deprecated-declarations");
    device.push_back(std::string("--diag-suppress=") + kDeprecation);
  }
  // Otherwise these change nothing but the log.
  if (!request.switches.fatal_warnings) return;
  for (const std::string& warning : suppressed_) {
    RequireNumber(warning);
    device.push_back("--diag-suppress=" + warning);
  }
}

}  // namespace hotjit
