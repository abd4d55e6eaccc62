#ifndef HOTJIT_JIT_COMPILER_SHAPES_CALLS_H_
#define HOTJIT_JIT_COMPILER_SHAPES_CALLS_H_

#include <clang/AST/ExprCXX.h>

#include <optional>
#include <string>
#include <vector>

namespace hotjit::compiler {

// The classes whose members the reader knows.
enum class Family : uint8_t {
  kOther,
  kTensor,
  kView,      // an Accessor, or a span of numbers
  kShape,     // it borrows its items
  kSequence,  // std::vector, std::array and std::initializer_list
  kTuple,     // and std::pair
  kOptional,
  kPosition,  // a vector's iterator
  kPlain,     // DLDataType and DLDevice
};

Family FamilyOf(clang::QualType type);
bool IsDLTensor(const clang::RecordDecl& record);

// A call of a function, a method, an operator or a constructor, in one form.
struct CallSite {
  // Nothing for any other expression, or if the callee is not known.
  static std::optional<CallSite> Of(const clang::Stmt* statement);

  bool IsNamed(std::initializer_list<std::string_view> names) const;
  bool IsStandard(std::initializer_list<std::string_view> names) const;
  bool is_constructor() const { return llvm::isa<clang::CXXConstructorDecl>(callee); }

  const clang::Expr* whole;
  const clang::FunctionDecl* callee;
  std::string name;
  Family family = Family::kOther;  // of the callee's class
  const clang::Expr* object = nullptr;
  std::vector<const clang::Expr*> arguments = {};
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_CALLS_H_
