// Finds the user's own lines for what a device compiler's log says.
#ifndef HOTJIT_JIT_COMPILER_DEVICE_LOG_PLACES_H_
#define HOTJIT_JIT_COMPILER_DEVICE_LOG_PLACES_H_

#include <llvm/ADT/StringRef.h>

#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

int ToNumber(llvm::StringRef digits);

// A log's own excerpt shows the sliced text, so the line is taken from the original.
Place PlaceIn(const Slice& slice, llvm::StringRef file, int line);

// The error for a missing device function or variable. Assemblers and linkers know no source lines,
// so it is shown at the first mention of the name, which is its declaration.
Problem UndefinedFunction(const std::string& signature, const Slice& slice);

// See slice/stand_ins/standard_support.cuh.
inline constexpr llvm::StringRef kUnavailableFunction = "hotjit_unavailable";
inline constexpr llvm::StringRef kNeedsFallback =
    "device code uses a part of a library that only device_compiler=\"clang\" can compile";

// The error for a missing symbol that stands for a host function's body, a `throw` or a library's
// function in a slice. Nothing for any other symbol.
std::optional<Problem> DescribeHostCodeOnDevice(llvm::StringRef signature, const Slice& slice);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_LOG_PLACES_H_
