// Whether code that was built elsewhere runs on this machine's processors.
#ifndef HOTJIT_JIT_MODULE_FILE_HARDWARE_H_
#define HOTJIT_JIT_MODULE_FILE_HARDWARE_H_

#include <optional>
#include <string>
#include <vector>

#include "src/jit/plan.h"

namespace hotjit {

// These return what is amiss, as a clause that speaks of the library as "it".

// For a library that no request describes. A machine that shows no GPU passes.
std::optional<std::string> FindUnfitHardware(const Description& description,
                                             const std::vector<std::string>& package_directories);

// A target that the user has named must be among the library's. A visible GPU need only run it.
std::optional<std::string> FindUncoveredTarget(const Description& description, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_HARDWARE_H_
