#ifndef HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_

#include <hotjit/signature.h>

#include <optional>
#include <vector>

#include "src/jit/compiler/exports/records.h"

namespace hotjit::compiler {

// Says how a value of a C++ type crosses the boundary of a module, if it can.
class Binder {
 public:
  enum class Use : uint8_t { kParameter, kKernelParameter, kResult };

  // The classes of the objects that it binds as results are added to `returned_classes`.
  Binder(const Records& records, const Origins& origins, const clang::ASTContext& context, Use use,
         std::vector<clang::QualType>& returned_classes)
      : records_(records),
        origins_(origins),
        context_(context),
        use_(use),
        returned_classes_(returned_classes) {}

  std::optional<Type> Bind(clang::QualType type) const;
  // For a reference or a pointer to a class of the user's.
  std::optional<Type> BindObject(Type::Kind kind, clang::QualType object) const;

 private:
  Binder For(Use use) const { return {records_, origins_, context_, use, returned_classes_}; }
  std::optional<Type> Spelled(std::optional<Type> bound, clang::QualType type) const;
  std::optional<Type> BindBare(clang::QualType type) const;
  std::optional<Type> BindData(clang::QualType element) const;
  std::optional<Type> BindPointer(clang::QualType pointee) const;
  std::optional<Type> BindContainer(Type::Kind kind,
                                    llvm::ArrayRef<clang::TemplateArgument> elements) const;
  std::optional<Type> BindStandard(const clang::ClassTemplateSpecializationDecl& record) const;
  std::optional<Type> BindCallback(clang::QualType function) const;
  std::optional<Type> BindOwner(Type::Kind kind, clang::QualType object) const;
  std::optional<Type> BindView(Type::Kind kind, clang::QualType type) const;
  std::optional<Type> BindStruct(clang::QualType type) const;
  Type BindLanes(clang::QualType type, DLDataType lanes) const;
  Type BindField(clang::QualType type) const;
  Type OfRecord(Type::Kind kind, clang::QualType type) const;
  bool IsPlainStruct(clang::QualType type) const;
  void AddNumbers(clang::QualType type, std::vector<std::pair<DLDataType, int64_t>>& numbers) const;

  const Records& records_;
  const Origins& origins_;
  const clang::ASTContext& context_;
  Use use_;
  std::vector<clang::QualType>& returned_classes_;
};

// Whether it is a reference through which a function could write.
bool IsOutput(clang::QualType parameter);
// Whether it is std::span or cuda::std::span.
bool IsSpan(const clang::NamedDecl& record);

// Whether `is_it` is true of the type or of anything in it.
bool Holds(const Type& type, llvm::function_ref<bool(const Type&)> is_it);

// Whether it involves a struct, a class or a callback.
bool IsComposite(const Type& type);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_TYPE_BINDING_H_
