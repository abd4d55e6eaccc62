#ifndef HOTJIT_JIT_BATCH_BATCH_H_
#define HOTJIT_JIT_BATCH_BATCH_H_

#include <hotjit/jit_module.h>

#include <functional>
#include <vector>

#include "src/jit/plan.h"

namespace hotjit {

// Gives the plan for the request at `index`. `options` is a copy of that request.
using Planner = std::function<Plan(size_t index, const CompileOptions& options)>;

// As JitModule::BuildMany. `planner` is called on many threads.
std::vector<BuildResult> BuildPlanned(const std::vector<CompileOptions>& requests,
                                      const BatchOptions& batch, const Planner& planner);

}  // namespace hotjit

#endif  // HOTJIT_JIT_BATCH_BATCH_H_
