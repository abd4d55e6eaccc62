// What `verbose` and the log are told about a module.
#ifndef HOTJIT_JIT_MODULE_LOG_H_
#define HOTJIT_JIT_MODULE_LOG_H_

#include <hotjit/compile_options.h>

#include <string>

namespace hotjit {

// The module's name, or else the start of its key.
std::string LabelOf(const CompileOptions& options, const std::string& key);

// Whether anyone reads what Tell is given.
bool HasListener(const CompileOptions& options);

// Sends `message`, behind the module's label, to the log and, under `verbose`, to stderr.
void Tell(const CompileOptions& options, const std::string& key, const std::string& message,
          const std::string& compiler_output = "");

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_LOG_H_
