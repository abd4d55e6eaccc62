// Any thread may call these. They load hiprtc, and throw std::runtime_error if they cannot.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_H_

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_code.h"
#include "src/jit/compiler/slice/slice.h"
#include "src/jit/request/toolkits/toolchain.h"

namespace hotjit::compiler {

// hiprtc crashes on a processor, such as "gfx942", that it does not know.
bool HiprtcKnows(const GpuToolkit& toolkit, const std::string& processor);

// Whether the header that hiprtc includes by itself mentions `name`.
bool HiprtcMentions(const GpuToolkit& toolkit, llvm::StringRef name);

// What a source for CompileWithHiprtc must start with.
std::string BeginHiprtcSource();

DeviceCode CompileWithHiprtc(const GpuToolkit& toolkit, const Slice& slice,
                             const std::string& target, const std::vector<std::string>& flags);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_HIP_HIPRTC_H_
