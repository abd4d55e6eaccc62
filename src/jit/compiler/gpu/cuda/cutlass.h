// CUTLASS and CuTe keep most of their own host code from NVRTC, and use cuda::std there. So what
// Clang saw of them says little about what NVRTC will, and they are hardly sliced.
#ifndef HOTJIT_JIT_COMPILER_GPU_CUDA_CUTLASS_H_
#define HOTJIT_JIT_COMPILER_GPU_CUDA_CUTLASS_H_

#include <clang/AST/Decl.h>

#include <string>

namespace hotjit::compiler {

// `name` is relative to a search folder.
bool IsCutlassHeader(llvm::StringRef name);

// The launchers and the utilities are not written for NVRTC, and are sliced as the user's code is.
bool CutlassHeaderKnowsNvrtc(llvm::StringRef name);

// Undoes where a header differs under NVRTC from what nvcc and the host see. Offsets stay.
void CorrectCutlassHeader(std::string& text);

// Whether NVRTC does not see it at all, after those corrections.
bool IsHiddenFromNvrtc(const clang::Decl& declaration);

// Whether its own text has a branch or a marker for NVRTC.
bool AdaptsToNvrtc(const clang::FunctionDecl& function);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_CUDA_CUTLASS_H_
