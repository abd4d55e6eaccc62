#include <hotjit/compile_error.h>

#include <utility>

namespace hotjit {

CompileError::CompileError(const std::string& message, std::vector<Diagnostic> diagnostics,
                           std::string log)
    : std::runtime_error(message), diagnostics_(std::move(diagnostics)), log_(std::move(log)) {
  if (diagnostics_.empty()) diagnostics_.push_back({"", 0, 0, message});
  if (log_.empty()) log_ = message;
}

CompileError::~CompileError() = default;

}  // namespace hotjit
