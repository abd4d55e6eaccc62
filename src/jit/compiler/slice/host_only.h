#ifndef HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_
#define HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_

#include <clang/AST/Decl.h>
#include <llvm/ADT/DenseMap.h>

#include "src/jit/compiler/frontend/origins.h"
#include "src/jit/compiler/slice/preamble.h"

namespace hotjit::compiler {

// Decides which declarations the device compiler cannot have: host functions and variables, what
// host headers declare, and whatever is built from those. What is marked for the device stays.
class HostOnly {
 public:
  HostOnly(const Origins& origins, const Preamble& preamble)
      : origins_(origins), preamble_(preamble) {}

  bool Is(const clang::Decl* declaration);
  // A host constructor, destructor or virtual function must stay declared, without its body, since
  // the class's layout and its way of initialisation depend on it.
  bool LosesOnlyItsBody(const clang::Decl* declaration);

  // The names of the user's declarations that were removed only because they use a host header.
  // Under nvcc, device code could use them.
  std::set<std::string> NamesBuiltOnHostHeaders() const;

  // Finds a removed declaration whose name the slice mentions, and whose absence would cause no
  // error, because something else would take its place: a primary template, another overload, or
  // the same name in an outer scope.
  const clang::NamedDecl* FindMissedDeclaration(std::map<std::string, size_t> mentions);

 private:
  bool CouldBeReplaced(const clang::NamedDecl& declaration);
  bool IsSpecializedForHost(const clang::Decl& declaration);
  bool Decide(const clang::Decl& declaration);
  bool DecideFunction(const clang::FunctionDecl& function);
  bool DecideRecord(const clang::CXXRecordDecl& record);
  bool DecideLibrary(const clang::Decl& declaration);
  bool DecideSelfSliced(const clang::Decl& declaration);
  bool IsHiddenByLibrary(const clang::Decl& declaration);
  const Library* SelfSlicingLibraryOf(const clang::Decl& declaration) const {
    return origins_.Of(declaration.getLocation()).self_slicing_library;
  }
  bool SignatureUsesHostOnly(const clang::FunctionDecl& function);

  const Origins& origins_;
  const Preamble& preamble_;
  llvm::DenseMap<const clang::Decl*, bool> decided_;
  llvm::DenseMap<clang::FileID, std::vector<TextRange>> hidden_ranges_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_HOST_ONLY_H_
