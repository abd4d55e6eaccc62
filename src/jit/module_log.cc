#include "src/jit/module_log.h"

#include <hotjit/log.h>

#include <cstdio>

#include "src/support/log.h"

namespace hotjit {

std::string LabelOf(const CompileOptions& options, const std::string& key) {
  constexpr size_t kKeyDigits = 8;
  return options.name.empty() ? key.substr(0, kKeyDigits) : options.name;
}

bool HasListener(const CompileOptions& options) { return options.verbose || HasLogHandler(); }

void Tell(const CompileOptions& options, const std::string& key, const std::string& message,
          const std::string& compiler_output) {
  const std::string line = LabelOf(options, key) + ": " + message;
  if (options.verbose) {
    std::fprintf(stderr, "%shotjit: %s\n", ColorForStderr(compiler_output).c_str(), line.c_str());
  }
  if (!compiler_output.empty()) {
    Inform(compiler_output.substr(0, compiler_output.find_last_not_of('\n') + 1));
  }
  Inform(line);
}

}  // namespace hotjit
