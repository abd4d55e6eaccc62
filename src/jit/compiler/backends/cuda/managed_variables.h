#ifndef HOTJIT_JIT_COMPILER_BACKENDS_CUDA_MANAGED_VARIABLES_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_CUDA_MANAGED_VARIABLES_H_

#include <clang/AST/Decl.h>
#include <llvm/IR/Instructions.h>

namespace hotjit::compiler {

// Clang supports __managed__ for HIP alone, and makes these plain device variables.
bool IsCudaManaged(const clang::Decl& declaration);

// Turns a call of __cudaRegisterVar into one for a managed variable, and makes host code reach the
// variable through the pointer that the runtime fills in. Returns false if an initialiser holds its
// address, which is not known until then.
bool RegisterAsManaged(llvm::CallInst& registration);

// For a managed variable that units share, which this one defines or only declares. All reach it
// through the pointer of the unit that defines it. Returns false in the same case.
bool ShareManagedVariable(llvm::GlobalVariable& shadow);

inline constexpr const char* kManagedSection = ".hotjit_managed";
inline constexpr const char* kManagedAddressIsNoConstant =
    "the address of a __managed__ variable is not a constant";

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_CUDA_MANAGED_VARIABLES_H_
