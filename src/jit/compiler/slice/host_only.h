#ifndef HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_
#define HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_

#include <clang/AST/Decl.h>
#include <llvm/ADT/DenseMap.h>

#include "src/jit/compiler/frontend/origins.h"
#include "src/jit/compiler/slice/device_names.h"
#include "src/jit/compiler/slice/provisions.h"

namespace hotjit::compiler {

// Decides which declarations the device compiler cannot have: host functions and variables, what
// host headers declare, and whatever is built from those. What is marked for the device stays.
class HostOnly {
 public:
  HostOnly(const Origins& origins, Provisions& provisions, const DeviceNames& device_names)
      : origins_(origins), provisions_(provisions), device_names_(device_names) {}

  bool Is(const clang::Decl* declaration);
  // Whether the declaration that is being decided can stay if it uses this one. Unless device code
  // names it, it is not worth a large header.
  bool MayUse(const clang::Decl* declaration);
  bool IsDecidingDeviceCode() const;
  // A host function stays declared if device code names it or its class. nvcc accepts that in an
  // unevaluated operand, and in a __host__ __device__ function that only the host runs.
  bool IsNamedByDeviceCode(const clang::Decl* declaration);
  // A host constructor, destructor or virtual function must stay declared, without its body, since
  // the class's layout and its way of initialisation depend on it.
  bool LosesOnlyItsBody(const clang::Decl* declaration);

  // All that has been asked about so far, and whether it is host-only.
  const llvm::DenseMap<const clang::Decl*, bool>& decided() const { return decided_; }
  // These tell whether a part of a declaration is the reason.
  bool IsSpecializedForHost(const clang::Decl& declaration);
  bool SignatureUsesHostOnly(const clang::FunctionDecl& function);
  bool TypeUsesHostOnly(const clang::VarDecl& variable);

 private:
  bool DecideVariable(const clang::VarDecl& variable);
  bool Decide(const clang::Decl& declaration);
  bool DecideFunction(const clang::FunctionDecl& function);
  bool DecideRecord(const clang::CXXRecordDecl& record);
  bool DecideLibrary(const clang::Decl& declaration);
  bool DecideSelfSliced(const clang::Decl& declaration);
  bool IsHiddenByLibrary(const clang::Decl& declaration);
  const Library* SelfSlicingLibraryOf(const clang::Decl& declaration) const {
    return origins_.Of(declaration.getLocation()).self_slicing_library;
  }

  const Origins& origins_;
  Provisions& provisions_;
  const DeviceNames& device_names_;
  const clang::Decl* deciding_ = nullptr;
  llvm::DenseMap<const clang::Decl*, bool> decided_;
  llvm::DenseMap<clang::FileID, std::vector<TextRange>> hidden_ranges_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_
