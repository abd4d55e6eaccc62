#include "src/jit/compiler/exports/type_binding.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/Expr.h>

#include <optional>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

enum class Use : uint8_t { kParameter, kKernelParameter, kResult };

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

Type OfKind(Kind kind, DLDataType dtype = {}) {
  Type type;
  type.kind = kind;
  type.dtype = dtype;
  return type;
}

class Binder {
 public:
  Binder(const clang::ASTContext& context, Use use) : context_(context), use_(use) {}

  std::optional<Type> Bind(clang::QualType type) const {
    std::optional<Type> bound = BindBare(type.getNonReferenceType());
    if (bound) bound->spelling = type.getAsString(context_.getPrintingPolicy());
    return bound;
  }

 private:
  std::optional<DLDataType> ComplexDType(clang::QualType type) const {
    clang::QualType part;
    if (const auto* builtin = type->getAs<clang::ComplexType>()) {
      part = builtin->getElementType();
    } else if (RecordName(type) == "complex" && AsSpecialization(type) != nullptr) {
      const clang::TemplateArgument& argument = AsSpecialization(type)->getTemplateArgs()[0];
      if (argument.getKind() == clang::TemplateArgument::Type) part = argument.getAsType();
    } else if (const auto* alias = type->getAs<clang::TypedefType>();
               alias != nullptr && alias->getDecl()->getName().ends_with("Complex")) {
      // cuComplex and its kin are other names for float2 and double2.
      if (RecordName(type) == "float2") part = context_.FloatTy;
      if (RecordName(type) == "double2") part = context_.DoubleTy;
    }
    const std::optional<DLDataType> dtype = part.isNull() ? std::nullopt : DTypeOf(part);
    if (!dtype || dtype->code != kDLFloat) return std::nullopt;
    return DLDataType{kDLComplex, static_cast<uint8_t>(dtype->bits * 2), 1};
  }

  std::optional<DLDataType> DTypeOf(clang::QualType type) const {
    if (const clang::EnumDecl* enumeration = type->getAsEnumDecl()) {
      if (enumeration->getIntegerType().isNull()) return std::nullopt;
      return DTypeOf(enumeration->getIntegerType());
    }
    for (const GpuBackend* backend : AllBackends()) {
      for (const auto& [name, dtype] : backend->names.number_types) {
        if (name == llvm::StringRef(RecordName(type))) return dtype;
      }
    }
    if (!type->isBuiltinType() || !type->isArithmeticType()) return ComplexDType(type);
    const uint64_t bits = context_.getTypeSize(type);
    if (bits > 64) return std::nullopt;
    uint8_t code = kDLFloat;
    if (type->isIntegerType()) code = type->isSignedIntegerType() ? kDLInt : kDLUInt;
    if (type->isBooleanType()) code = kDLBool;
    if (type->isBFloat16Type()) code = kDLBfloat;
    return DLDataType{code, static_cast<uint8_t>(bits), 1};
  }

  std::optional<Type> BindPointer(clang::QualType pointee) const {
    const std::string_view name = RecordName(pointee);
    for (const GpuBackend* backend : AllBackends()) {
      if (name == backend->names.stream_record) return OfKind(Kind::kStream);
    }
    if (name == "DLTensor" && use_ == Use::kParameter) return OfKind(Kind::kDLTensor);
    // A kernel cannot read the host's strings, so there it is a tensor of bytes.
    if (use_ != Use::kKernelParameter && pointee.isConstQualified() &&
        context_.hasSameUnqualifiedType(pointee, context_.CharTy)) {
      return OfKind(Kind::kCString);
    }
    Type pointer = OfKind(Kind::kOpaque);
    pointer.writable = !pointee.isConstQualified();
    if (pointee->isVoidType()) return pointer;
    const std::optional<DLDataType> dtype = DTypeOf(pointee);
    if (!dtype || use_ == Use::kResult) return std::nullopt;
    pointer.kind = Kind::kPointer;
    pointer.dtype = *dtype;
    return pointer;
  }

  std::optional<Type> BindContainer(Kind kind,
                                    llvm::ArrayRef<clang::TemplateArgument> elements) const {
    Type container = OfKind(kind);
    for (const clang::TemplateArgument& element : elements) {
      if (element.getAsType()->isReferenceType()) return std::nullopt;
      std::optional<Type> bound = Bind(element.getAsType());
      if (!bound) return std::nullopt;
      container.elements.push_back(std::move(*bound));
    }
    return container;
  }

  std::optional<Type> BindStandard(const clang::ClassTemplateSpecializationDecl& record) const {
    const llvm::StringRef name = record.getName();
    const llvm::ArrayRef<clang::TemplateArgument> arguments = record.getTemplateArgs().asArray();
    if (name == "basic_string" || name == "basic_string_view") {
      const bool is_plain =
          context_.hasSameType(arguments[0].getAsType(), context_.CharTy) &&
          RecordName(arguments[1].getAsType()) == "char_traits" &&
          (arguments.size() < 3 || RecordName(arguments[2].getAsType()) == "allocator");
      return is_plain ? std::optional(OfKind(Kind::kString)) : std::nullopt;
    }
    if (name == "optional") return BindContainer(Kind::kOptional, arguments);
    if (name == "vector") return BindContainer(Kind::kVector, arguments.take_front());
    if (name == "pair") return BindContainer(Kind::kTuple, arguments);
    if (name == "tuple") return BindContainer(Kind::kTuple, arguments[0].pack_elements());
    if (name != "array") return std::nullopt;
    std::optional<Type> array = BindContainer(Kind::kArray, arguments.take_front());
    if (array) array->length = arguments[1].getAsIntegral().getExtValue();
    return array;
  }

  std::optional<Type> BindBare(clang::QualType type) const {
    if (type->isVoidType()) return OfKind(Kind::kVoid);
    if (type->isPointerType()) return BindPointer(type->getPointeeType());
    if (const std::optional<DLDataType> dtype = DTypeOf(type)) {
      if (dtype->code == kDLBool) return OfKind(Kind::kBool, *dtype);
      if (dtype->code == kDLInt || dtype->code == kDLUInt) return OfKind(Kind::kInteger, *dtype);
      if (dtype->code == kDLFloat || dtype->code == kDLBfloat) return OfKind(Kind::kReal, *dtype);
      return std::nullopt;
    }
    if (RecordName(type) == "DLDataType") return OfKind(Kind::kDataType);
    if (RecordName(type) == "DLDevice") return OfKind(Kind::kDevice);
    const clang::RecordDecl* record = type->getAsRecordDecl();
    if (record == nullptr || use_ == Use::kKernelParameter) return std::nullopt;
    if (record->getQualifiedNameAsString() == "hotjit::Tensor") return OfKind(Kind::kTensor);
    if (AsSpecialization(type) == nullptr || !record->isInStdNamespace()) return std::nullopt;
    return BindStandard(*AsSpecialization(type));
  }

  const clang::ASTContext& context_;
  Use use_;
};

std::optional<std::string> WhyNotCallable(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && !method->isStatic())
    return "it is a member function that needs an object";
  if (function.isVariadic()) return "it takes a variable number of arguments";
  if (function.isDeleted() || function.isConsteval()) return "it cannot be called at run time";
  if (IsDeviceOnly(function) && !IsKernel(function)) return "it is a __device__ function";
  return std::nullopt;
}

// Redeclarations may leave a name out, or choose another. The definition's is preferred.
std::string ParameterName(const clang::FunctionDecl& function, unsigned index) {
  const clang::FunctionDecl* definition = function.getDefinition();
  llvm::StringRef name = definition == nullptr ? "" : definition->getParamDecl(index)->getName();
  for (const clang::FunctionDecl* other : function.redecls()) {
    if (name.empty() && index < other->getNumParams()) name = other->getParamDecl(index)->getName();
  }
  return name.empty() ? "arg" + std::to_string(index) : name.str();
}

std::string DefaultValue(const clang::ParmVarDecl& parameter) {
  if (!parameter.hasDefaultArg()) return "";
  const clang::Expr* value = parameter.hasUninstantiatedDefaultArg()
                                 ? parameter.getUninstantiatedDefaultArg()
                                 : parameter.getDefaultArg();
  std::string text;
  llvm::raw_string_ostream out(text);
  value->printPretty(out, nullptr, parameter.getASTContext().getPrintingPolicy());
  return text.empty() ? "{}" : text;
}

}  // namespace

std::variant<Signature, Unbindable> BindSignature(const clang::FunctionDecl& function,
                                                  const std::string& name) {
  if (std::optional<std::string> reason = WhyNotCallable(function)) {
    return Unbindable{function.getLocation(), std::move(*reason),
                      IsDeviceOnly(function) && !IsKernel(function)};
  }
  const clang::ASTContext& context = function.getASTContext();
  const auto quoted = [&](clang::QualType type) {
    return "'" + type.getAsString(context.getPrintingPolicy()) + "'";
  };
  Signature signature;
  signature.name = name;
  signature.is_kernel = IsKernel(function);
  std::optional<Type> result = Binder(context, Use::kResult).Bind(function.getReturnType());
  if (!result) {
    return Unbindable{function.getLocation(),
                      "its result, " + quoted(function.getReturnType()) + ", cannot be returned"};
  }
  signature.result = std::move(*result);

  const Binder binder(context, signature.is_kernel ? Use::kKernelParameter : Use::kParameter);
  std::vector<std::string> names;
  for (unsigned i = 0; i < function.getNumParams(); ++i) {
    const clang::ParmVarDecl& parameter = *function.getParamDecl(i);
    const clang::QualType type = parameter.getType();
    std::string parameter_name = ParameterName(function, i);
    // The parameters that come from one pack share its name.
    if (llvm::is_contained(names, parameter_name)) parameter_name += std::to_string(i);
    names.push_back(parameter_name);
    const std::string subject = "parameter '" + parameter_name + "' is a " + quoted(type);
    std::optional<Type> bound = binder.Bind(type);
    if (!bound) return Unbindable{parameter.getLocation(), subject + ", which cannot be passed"};
    const bool is_output = type->isLValueReferenceType() && bound->kind != Kind::kTensor &&
                           !type.getNonReferenceType().isConstQualified();
    if (is_output || (signature.is_kernel && type->isReferenceType())) {
      return Unbindable{
          parameter.getLocation(),
          subject + ", and the caller's variable cannot be reached; pass it by value"};
    }
    signature.parameters.push_back({parameter_name, std::move(*bound), DefaultValue(parameter)});
  }
  return signature;
}

}  // namespace hotjit::compiler
