#include "src/jit/compiler/exports/signatures.h"

#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/device_bodies.h"

namespace hotjit::compiler {
namespace {

using Kind = Type::Kind;

std::optional<std::string> WhyNotCallable(const clang::FunctionDecl& function, bool has_object) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method != nullptr && !method->isStatic() && !has_object)
    return "it is a member function that needs an object";
  if (method != nullptr &&
      (method->getRefQualifier() == clang::RQ_RValue || method->isExplicitObjectMemberFunction()))
    return "it cannot be called on an object that lives on";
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

std::vector<Parameter> ListParameters(const clang::FunctionDecl& function) {
  std::vector<Parameter> parameters;
  for (const auto [index, declaration] : llvm::enumerate(function.parameters())) {
    Parameter parameter = {ParameterName(function, index), {}, DefaultValue(*declaration)};
    // The parameters that come from one pack share its name.
    if (std::ranges::count(parameters, parameter.name, &Parameter::name) > 0)
      parameter.name += std::to_string(index);
    parameter.type.spelling =
        declaration->getType().getAsString(function.getASTContext().getPrintingPolicy());
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

std::variant<Bound, Unbindable> BindSignature(const clang::FunctionDecl& function,
                                              const std::string& name, const Records& records,
                                              const Origins& origins, clang::QualType object) {
  if (std::optional<std::string> reason = WhyNotCallable(function, !object.isNull())) {
    return Unbindable{function.getLocation(), std::move(*reason),
                      IsDeviceOnly(function) && !IsKernel(function)};
  }
  const clang::ASTContext& context = function.getASTContext();
  Bound bound;
  Signature& signature = bound.signature;
  signature.name = name;
  signature.is_kernel = IsKernel(function);
  const auto binder_for = [&](Binder::Use use) {
    return Binder(records, origins, context, use, bound.returned_classes);
  };
  std::optional<Type> result = binder_for(Binder::Use::kResult).Bind(function.getReturnType());
  if (!result) {
    return Unbindable{function.getLocation(),
                      "its result, '" +
                          function.getReturnType().getAsString(context.getPrintingPolicy()) +
                          "', cannot be returned"};
  }
  signature.result = std::move(*result);

  const Binder binder =
      binder_for(signature.is_kernel ? Binder::Use::kKernelParameter : Binder::Use::kParameter);
  signature.parameters = ListParameters(function);
  for (auto [parameter, declaration] :
       llvm::zip_equal(signature.parameters, function.parameters())) {
    const clang::QualType type = declaration->getType();
    const std::string subject =
        "parameter '" + parameter.name + "' is a '" + parameter.type.spelling + "'";
    std::optional<Type> passed = binder.Bind(type);
    if (!passed)
      return Unbindable{declaration->getLocation(), subject + ", which cannot be passed"};
    const bool is_handle = passed->kind == Kind::kTensor || passed->kind == Kind::kObject;
    if ((IsOutput(type) && !is_handle) || (signature.is_kernel && type->isReferenceType())) {
      return Unbindable{
          declaration->getLocation(),
          subject + ", and the caller's variable cannot be reached; pass it by value"};
    }
    if (passed->kind == Kind::kPointer && passed->record && !passed->writable &&
        !signature.is_kernel) {
      if (std::optional<Type> pointee = binder.Bind(type.getNonReferenceType()->getPointeeType()))
        passed->elements = {std::move(*pointee)};
    }
    parameter.type = std::move(*passed);
  }
  if (object.isNull()) return bound;
  const auto& method = llvm::cast<clang::CXXMethodDecl>(function);
  Type self = *binder.BindObject(
      Kind::kObject, method.isConst() || method.isStatic() ? object.withConst() : object);
  signature.method_of = self.record->name;
  self.spelling = (self.writable ? "" : "const ") + signature.method_of + " &";
  const bool is_name_taken = std::ranges::count(signature.parameters, "self", &Parameter::name) > 0;
  signature.parameters.insert(signature.parameters.begin(),
                              {is_name_taken ? "this" : "self", std::move(self), ""});
  return bound;
}

}  // namespace hotjit::compiler
