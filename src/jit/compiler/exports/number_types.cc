#include "src/jit/compiler/exports/number_types.h"

#include "src/jit/compiler/backends/backend.h"

namespace hotjit::compiler {
namespace {

std::optional<DLDataType> ComplexDType(clang::QualType type, const clang::ASTContext& context) {
  clang::QualType part;
  if (const auto* builtin = type->getAs<clang::ComplexType>()) {
    part = builtin->getElementType();
  } else if (RecordName(type) == "complex" && AsSpecialization(type) != nullptr) {
    const clang::TemplateArgument& argument = AsSpecialization(type)->getTemplateArgs()[0];
    if (argument.getKind() == clang::TemplateArgument::Type) part = argument.getAsType();
  } else if (const auto* alias = type->getAs<clang::TypedefType>();
             alias != nullptr && alias->getDecl()->getName().ends_with("Complex")) {
    // cuComplex and its kin are other names for float2 and double2.
    if (RecordName(type) == "float2") part = context.FloatTy;
    if (RecordName(type) == "double2") part = context.DoubleTy;
  }
  const std::optional<DLDataType> dtype = part.isNull() ? std::nullopt : DTypeOf(part, context);
  if (!dtype || dtype->code != kDLFloat) return std::nullopt;
  return DLDataType{kDLComplex, static_cast<uint8_t>(dtype->bits * 2), 1};
}

}  // namespace

std::string_view RecordName(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return "";
  if (record->getIdentifier() != nullptr) return record->getName();
  const clang::TypedefNameDecl* alias = record->getTypedefNameForAnonDecl();
  return alias == nullptr ? "" : std::string_view(alias->getName());
}

const clang::ClassTemplateSpecializationDecl* AsSpecialization(clang::QualType type) {
  return llvm::dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(type->getAsRecordDecl());
}

std::optional<DLDataType> DTypeOf(clang::QualType type, const clang::ASTContext& context) {
  if (const clang::EnumDecl* enumeration = type->getAsEnumDecl()) {
    if (enumeration->getIntegerType().isNull()) return std::nullopt;
    return DTypeOf(enumeration->getIntegerType(), context);
  }
  for (const GpuBackend* backend : AllBackends()) {
    for (const auto& [name, dtype] : backend->names.number_types) {
      if (name == llvm::StringRef(RecordName(type))) return dtype;
    }
  }
  if (!type->isBuiltinType() || !type->isArithmeticType()) return ComplexDType(type, context);
  const uint64_t bits = context.getTypeSize(type);
  if (bits > 64) return std::nullopt;
  uint8_t code = kDLFloat;
  if (type->isIntegerType()) code = type->isSignedIntegerType() ? kDLInt : kDLUInt;
  if (type->isBooleanType()) code = kDLBool;
  if (type->isBFloat16Type()) code = kDLBfloat;
  return DLDataType{code, static_cast<uint8_t>(bits), 1};
}

std::optional<DLDataType> LanesOf(clang::QualType type, const Origins& origins) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || origins.Of(record->getLocation()).origin != Origin::kToolkit)
    return std::nullopt;
  const clang::ASTContext& context = record->getASTContext();
  const llvm::StringRef name = RecordName(type);
  std::optional<DLDataType> dtype;
  for (const GpuBackend* backend : AllBackends()) {
    for (const auto& [packed, lanes] : backend->names.packed_types) {
      if (packed == name) return lanes;
    }
    if (AsSpecialization(type) == nullptr || name != backend->names.vector_template) continue;
    const clang::TemplateArgumentList& arguments = AsSpecialization(type)->getTemplateArgs();
    dtype = DTypeOf(arguments[0].getAsType(), context);
    if (dtype) dtype->lanes = arguments[1].getAsIntegral().getZExtValue();
    return dtype;
  }
  uint16_t lanes = 0;
  for (const clang::FieldDecl* field : record->fields()) {
    dtype = DTypeOf(field->getType(), context);
    if (!dtype || field->getName() != llvm::StringRef("xyzw").substr(lanes++, 1) ||
        !context.hasSameType(field->getType(), record->field_begin()->getType()))
      return std::nullopt;
    dtype->lanes = lanes;
  }
  return dtype;
}

}  // namespace hotjit::compiler
