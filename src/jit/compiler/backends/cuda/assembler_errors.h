// The assembler and the linker know only PTX. This finds the source that their errors are about.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_ASSEMBLER_ERRORS_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_ASSEMBLER_ERRORS_H_

#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_compiler.h"

namespace hotjit::compiler {

// To append to an error that relocatable device code would not have.
inline constexpr const char* kIfDefinedElsewhere = "; if another source defines it, pass -rdc=true";
inline constexpr const char* kNeedsDeviceRuntime =
    "; launches and runtime calls in device code need -rdc=true";

// Whether a symbol is one of those that libcudadevrt.a defines.
bool IsOfDeviceRuntime(llvm::StringRef symbol);

// The error for a function or variable that device code uses, and nothing defines.
Problem DescribeUndefined(llvm::StringRef symbol, const Slice& texts, bool is_relocatable);

// Whether the assembler has refused a line of PTX, which nearly always comes from an `asm`.
bool BlamesLineOfPtx(llvm::StringRef log);

// Those errors, if each is an unknown instruction that the user's text has in just one string. Then
// nothing need be compiled again to find it. Otherwise empty.
std::vector<Problem> LocateMisspeltInstructions(const DeviceCode& code, const Slice& texts);

// Those errors, at the user's own lines. `code` is the failure to assemble `ptx`, which must have
// line information.
std::vector<Problem> LocatePtxErrors(const DeviceCode& code, llvm::StringRef ptx,
                                     const Slice& texts);

// The errors of nvJitLink, which could not assemble or link `half`. `arch` is what `compiler` made
// PTX for. It may be asked to do so again, with line information.
std::vector<Problem> ReadNvJitLinkErrors(const DeviceCode& code, const std::string& arch,
                                         const DeviceHalf& half, const DeviceCompiler& compiler);

// A slice with only the `originals`, for finding places in a source that may not have been sliced.
Slice TextsOf(const DeviceHalf& half);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_ASSEMBLER_ERRORS_H_
