#ifndef HOTJIT_JIT_COMPILER_FRONTEND_DEVICE_BODIES_H_
#define HOTJIT_JIT_COMPILER_FRONTEND_DEVICE_BODIES_H_

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Decl.h>

#include <memory>

namespace hotjit::compiler {

bool IsKernel(const clang::Decl& declaration);
// Whether the source says __device__, __global__, __constant__ or __shared__. What Clang infers,
// as it does for constexpr functions, does not count.
bool IsMarkedForDevice(const clang::Decl& declaration);
bool IsDeviceOnly(const clang::FunctionDecl& function);

// Wraps `consumer` so that the host pass skips the bodies of kernels and __device__ functions. That
// is quicker, and leaves it to the vendor's compiler to say what device code is valid.
std::unique_ptr<clang::ASTConsumer> SkipDeviceBodies(std::unique_ptr<clang::ASTConsumer> consumer);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_FRONTEND_DEVICE_BODIES_H_
