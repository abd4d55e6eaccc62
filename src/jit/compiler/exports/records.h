#ifndef HOTJIT_JIT_COMPILER_EXPORTS_RECORDS_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_RECORDS_H_

#include <clang/Sema/Sema.h>
#include <hotjit/signature.h>

#include <string>
#include <vector>

#include "src/jit/compiler/frontend/origins.h"

namespace hotjit::compiler {

// Runs `work` with no diagnostics, and returns whether it was free of errors. Exporting a function
// must not fail a source over a template that the source itself never instantiated.
bool SucceedsQuietly(clang::Sema& sema, llvm::function_ref<void()> work);

struct Member {
  clang::FieldDecl* field;
  int64_t bit_offset;  // in the outermost struct
  bool is_reachable;   // it is public, and shares its bytes with no other
};

struct Base {
  clang::QualType type;
  int64_t bit_offset;
};

// What the AST says of structs and classes. All but DefinitionOf want a complete type.
class Records {
 public:
  // `location` is where templates count as being instantiated.
  Records(clang::Sema& sema, const Origins& origins, clang::SourceLocation location)
      : sema_(sema), origins_(origins), location_(location) {}

  // Null unless the type is a complete struct, class or union.
  const clang::RecordDecl* DefinitionOf(clang::QualType type) const;
  // With no fields.
  Record Describe(clang::QualType type) const;
  // With those of its bases and of its anonymous structs, in the order of an initialiser.
  std::vector<Member> MembersOf(const clang::RecordDecl& record) const;
  // The public ones, direct or not, that lie at a fixed place.
  std::vector<Base> BasesOf(const clang::RecordDecl& record) const;
  bool CanCopyAsBytes(clang::QualType type) const;
  // As Field::initial.
  std::string InitialBytesOf(clang::FieldDecl& field) const;

 private:
  void AddLayout(clang::QualType type, llvm::DenseSet<const clang::RecordDecl*>& seen,
                 std::string& text) const;

  clang::Sema& sema_;
  const Origins& origins_;
  clang::SourceLocation location_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_RECORDS_H_
