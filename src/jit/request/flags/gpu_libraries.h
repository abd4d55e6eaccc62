#ifndef HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_
#define HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_

#include <string>

#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit {

// The vendor whose library a link flag or a soname names. Host code that calls one does GPU work.
inline Backend BackendOfLibrary(const std::string& flag) {
  std::string name = flag.substr(flag.find_last_of("/:") + 1);
  if (flag.starts_with("-L") || !StartsWithAny(name, {"-l", "lib"})) return Backend::kNone;
  name.erase(0, name.starts_with("-l") ? 2 : 3);
  if (name == "cuda" || StartsWithAny(name, {"cudart", "cublas", "cudnn", "cufft", "curand",
                                             "cusolver", "cusparse", "nccl", "cuda."})) {
    return Backend::kCuda;
  }
  return StartsWithAny(
             name, {"amdhip64", "hipblas", "hipfft", "hiprand", "hipsolver", "hipsparse", "rocblas",
                    "rocfft", "rocrand", "rocsolver", "rocsparse", "rccl", "MIOpen"})
             ? Backend::kHip
             : Backend::kNone;
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_
