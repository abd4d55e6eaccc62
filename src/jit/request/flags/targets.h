#ifndef HOTJIT_JIT_REQUEST_FLAGS_TARGETS_H_
#define HOTJIT_JIT_REQUEST_FLAGS_TARGETS_H_

#include <string>
#include <vector>

#include "src/jit/request/request.h"

namespace hotjit {

// Turns "9.0a", "sm_80,sm_90", "8.9+PTX" or "native" into sorted names without duplicates:
// "sm_90a" for machine code, "compute_89" for PTX, "gfx942:xnack-". Throws Error for other text.
std::vector<std::string> NormalizeTargets(const std::vector<std::string>& spellings,
                                          const std::vector<std::string>& package_directories = {});

Backend BackendOfTarget(const std::string& target);

// The targets of the visible GPUs; empty if there is no driver. Asked once per process. With no
// back end given, they are NVIDIA's, else AMD's.
std::vector<std::string> DetectTargets(Backend backend,
                                       const std::vector<std::string>& package_directories);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_TARGETS_H_
