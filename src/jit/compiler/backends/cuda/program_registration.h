// The host's side of relocatable device code. All units register with one fat binary, since each
// registration would get its own copy of the program's variables.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_REGISTRATION_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_REGISTRATION_H_

#include <string>
#include <vector>

#include "src/jit/compiler/device/device_stage.h"

namespace hotjit::compiler {

// Replaces the constructor in which a unit registers its own fat binary by a function that only
// registers its kernels and variables, and gives those variables the linkage of their source.
void RegisterWithProgram(TranslationUnit& unit);

// Adds the constructor that registers `linked`, and then calls each unit's function. If `linked`
// has no code for the GPU, the driver links the fat binaries in `relocatable` instead.
void DefineProgram(const std::string& linked, const std::vector<std::string>& relocatable,
                   const std::vector<CompiledHalf>& halves, llvm::Module& module);

// For a unit that is not part of a program. Throws BuildStopped if its host code uses a device
// variable that it does not define.
void RefuseExternVariables(const TranslationUnit& unit);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_PROGRAM_REGISTRATION_H_
