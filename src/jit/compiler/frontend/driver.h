// Asks Clang's driver what a command line means here. It knows where the system keeps its headers
// and libraries. Nothing is run.
#ifndef HOTJIT_JIT_COMPILER_FRONTEND_DRIVER_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_DRIVER_H_

#include <clang/Frontend/CompilerInvocation.h>

#include <memory>
#include <string>
#include <vector>

#include "cache/inputs.h"
#include "src/jit/compiler/report.h"

namespace hotjit::compiler {

// These throw BuildStopped for a flag that Clang refuses. For a GPU source, the invocation is that
// of the host pass, unless `device_pass` holds the flags for a device pass.
std::shared_ptr<clang::CompilerInvocation> MakeInvocation(
    const Job& job, Language language, const HostFlags& flags, const std::string& path,
    cache::InputRecorder& recorder, Report& report,
    const std::vector<std::string>& device_pass = {});
std::vector<std::string> MakeLinkerCommand(const Job& job,
                                           const std::vector<std::string>& arguments,
                                           cache::InputRecorder& recorder, Report& report);

// The request's flags for a unit in `language`.
HostFlags FlagsFor(const Job& job, Language language);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_DRIVER_H_
