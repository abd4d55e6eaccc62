#include "src/jit/compiler/slice/layout_checks.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/DenseSet.h>

#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

constexpr const char* kMismatch = "has another layout on the device than on the host";

bool IsPublic(const clang::Decl& declaration) {
  if (declaration.getAccess() == clang::AS_private ||
      declaration.getAccess() == clang::AS_protected)
    return false;
  const auto* owner = llvm::dyn_cast<clang::RecordDecl>(declaration.getDeclContext());
  return owner == nullptr || IsPublic(*owner);
}

class CheckWriter {
 public:
  explicit CheckWriter(llvm::function_ref<bool(const clang::RecordDecl&)> can_name)
      : can_name_(can_name) {}

  void Reach(clang::QualType type) {
    if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe())
      return Reach(array->getElementType());
    if (!type->getPointeeType().isNull()) return Reach(type->getPointeeType());
    const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
    if (record != nullptr) record = record->getDefinition();
    if (record == nullptr || !seen_.insert(record).second) return;
    for (const clang::CXXBaseSpecifier& base : record->bases()) Reach(base.getType());
    for (const clang::FieldDecl* field : record->fields()) Reach(field->getType());
    if (!type->hasUnnamedOrLocalType() && IsPublic(*record) && can_name_(*record))
      Check(type, *record);
  }

  std::string text;

 private:
  void Check(clang::QualType type, const clang::CXXRecordDecl& record) {
    const clang::ASTContext& context = record.getASTContext();
    const std::string name = SpellType(type.getCanonicalType().getUnqualifiedType(), context);
    // offsetof is a macro, and the name may hold commas.
    const std::string alias = "hotjit_checked_" + std::to_string(checked_++);
    const auto bytes = [](uint64_t bits) { return std::to_string(bits / 8); };
    const clang::QualType bare = context.getCanonicalTagType(&record);
    text += "using " + alias + " = " + name + ";\nstatic_assert(sizeof(" + alias +
            ") == " + bytes(context.getTypeSize(bare)) + " && alignof(" + alias +
            ") == " + bytes(context.getTypeAlign(bare));
    // A library's fields are not checked one by one, since its stand-in may name them differently.
    const bool has_users_fields =
        !context.getSourceManager().isInSystemHeader(record.getLocation()) &&
        record.getNumVBases() == 0;
    for (const clang::FieldDecl* field : record.fields()) {
      if (!has_users_fields || field->getAccess() != clang::AS_public ||
          field->getIdentifier() == nullptr || field->isBitField() ||
          field->getType()->isReferenceType() || field->getType()->isIncompleteArrayType()) {
        continue;
      }
      const std::string member = field->getName().str();
      text += " && __builtin_offsetof(" + alias + ", " + member +
              ") == " + bytes(context.getFieldOffset(field)) + " && sizeof(" + alias +
              "::" + member + ") == " + bytes(context.getTypeSize(field->getType()));
    }
    text += ", " + Quote("'" + name + "' " + kMismatch) + ");\n";
  }

  llvm::function_ref<bool(const clang::RecordDecl&)> can_name_;
  llvm::DenseSet<const clang::RecordDecl*> seen_;
  size_t checked_ = 0;
};

}  // namespace

std::string WriteLayoutChecks(const std::vector<DeviceEntity>& entities,
                              llvm::function_ref<bool(const clang::RecordDecl&)> can_name) {
  CheckWriter writer(can_name);
  for (const auto& [entity, symbol] : entities) {
    const clang::FunctionDecl* kernel = entity->getAsFunction();
    if (kernel == nullptr) {
      writer.Reach(entity->getType());
      continue;
    }
    for (const clang::ParmVarDecl* parameter : kernel->parameters())
      writer.Reach(parameter->getType());
  }
  return "\n\n#line 1 \"<hotjit's layout checks>\"\n" + writer.text;
}

bool IsLayoutMismatch(const std::string& error) {
  return error.find(kMismatch) != std::string::npos;
}

}  // namespace hotjit::compiler
