#ifndef HOTJIT_JIT_LOADING_LOAD_CHECK_H_
#define HOTJIT_JIT_LOADING_LOAD_CHECK_H_

#include <optional>
#include <string>

#include "src/jit/plan.h"

namespace hotjit {

// Says why the module would not load in this process. It runs none of the module's code, and so
// sees only a library, a version or a symbol that is missing.
std::optional<std::string> FindObstacleToLoading(const cache::Module& module, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_LOAD_CHECK_H_
