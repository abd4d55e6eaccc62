#include "src/jit/compiler/exports/outlines.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

class Outliner {
 public:
  Outliner(const clang::FunctionDecl& function, const Origins& origins)
      : function_(function), context_(function.getASTContext()), origins_(origins) {}

  Type Outline(clang::QualType written) const {
    Type type = OutlineBare(written.getNonReferenceType().getCanonicalType());
    type.spelling = written.getAsString(context_.getPrintingPolicy());
    return type;
  }

 private:
  static Type Of(Kind kind, std::vector<Type> elements = {}) {
    Type type;
    type.kind = kind;
    type.elements = std::move(elements);
    return type;
  }

  static Type OfNumbers(DLDataType dtype) {
    if (dtype.code == kDLBool) return Of(Kind::kBool);
    return Of(dtype.code == kDLInt || dtype.code == kDLUInt ? Kind::kInteger : Kind::kReal);
  }

  static Type OfData(clang::QualType element) {
    Type pointer = Of(Kind::kPointer);
    pointer.writable = !element.isConstQualified();
    return pointer;
  }

  Type OutlinePointer(clang::QualType pointee) const {
    for (const GpuBackend* backend : AllBackends()) {
      if (RecordName(pointee) == backend->names.stream_record) return Of(Kind::kStream);
    }
    if (RecordName(pointee) == "DLTensor") return Of(Kind::kDLTensor);
    const bool is_text = !IsKernel(function_) && pointee == context_.CharTy.withConst();
    return is_text ? Of(Kind::kCString) : OfData(pointee);
  }

  Type OutlineClass(const clang::NamedDecl& generic,
                    llvm::ArrayRef<clang::TemplateArgument> arguments) const {
    if (IsSpan(generic)) return Of(Kind::kSpan, {OfData(arguments[0].getAsType())});
    if (generic.getQualifiedNameAsString() == "hotjit::Accessor")
      return Of(Kind::kAccessor, {OfData(arguments[0].getAsType())});
    const llvm::StringRef name = generic.isInStdNamespace() ? generic.getName() : "";
    if (name.starts_with("basic_string")) return Of(Kind::kString);
    if (name == "optional") return Of(Kind::kOptional, {Outline(arguments[0].getAsType())});
    if (name == "vector" || name == "array")
      return Of(Kind::kVector, {Outline(arguments[0].getAsType())});
    if (name != "tuple" && name != "pair") return Of(Kind::kBlock);
    if (arguments.size() == 1 && arguments[0].getKind() == clang::TemplateArgument::Pack)
      arguments = arguments[0].pack_elements();
    Type tuple = Of(Kind::kTuple);
    for (const clang::TemplateArgument& each : arguments)
      tuple.elements.push_back(Outline(each.getAsType()));
    return tuple;
  }

  Type OutlineBare(clang::QualType type) const {
    if (type->isVoidType()) return Of(Kind::kVoid);
    if (type->isPointerType()) return OutlinePointer(type->getPointeeType());
    if (llvm::isa<clang::PackExpansionType>(type)) return Of(Kind::kBlock);
    if (type->getContainedAutoType() != nullptr) return Of(Kind::kTensor);
    if (const auto* special = type->getAs<clang::TemplateSpecializationType>()) {
      const auto* generic = special->getTemplateName().getAsTemplateDecl();
      return generic ? OutlineClass(*generic, special->template_arguments()) : Of(Kind::kBlock);
    }
    if (type->isDependentType()) return Of(Kind::kReal);
    if (const std::optional<DLDataType> dtype = DTypeOf(type, context_)) return OfNumbers(*dtype);
    if (const auto* special = AsSpecialization(type))
      return OutlineClass(*special, special->getTemplateArgs().asArray());
    if (const std::optional<DLDataType> lanes = LanesOf(type, origins_))
      return Of(Kind::kLanes, {OfNumbers(*lanes)});
    if (RecordName(type) == "DLDataType") return Of(Kind::kDataType);
    if (RecordName(type) == "DLDevice") return Of(Kind::kDevice);
    const clang::RecordDecl* record = type->getAsRecordDecl();
    const bool is_tensor = record && record->getQualifiedNameAsString() == "hotjit::Tensor";
    return Of(is_tensor ? Kind::kTensor : Kind::kBlock);
  }

  const clang::FunctionDecl& function_;
  const clang::ASTContext& context_;
  const Origins& origins_;
};

}  // namespace

Type OutlineOf(clang::QualType type, const clang::FunctionDecl& function, const Origins& origins) {
  return Outliner(function, origins).Outline(type);
}

}  // namespace hotjit::compiler
