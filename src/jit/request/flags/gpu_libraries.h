// The one list of the GPU vendors' host libraries. Host code that calls one does GPU work.
#ifndef HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_
#define HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_

#include <string_view>

#include "src/jit/request/request.h"

namespace hotjit {

// The vendor whose library a link flag or a soname names.
Backend BackendOfLibrary(std::string_view flag, Rules rules = Rules::kCurrent);

// Whether a soname can hardly be that of a user's library which starts with the same letters.
bool IsSonameOfGpuLibrary(std::string_view soname);

// Whether a symbol seems to belong to one of them, and not to a runtime or a driver.
bool IsGpuLibraryFunction(std::string_view symbol);

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_FLAGS_GPU_LIBRARIES_H_
