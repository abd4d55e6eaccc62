#include "src/jit/compiler/exports/templates.h"

#include "src/jit/compiler/exports/outlines.h"
#include "src/jit/compiler/exports/signatures.h"
#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/clang_diagnostics.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

using From = Deduction::From;

// For each parameter of the template that a type is written in, the function's that it stands for.
using Scope = std::vector<std::optional<size_t>>;

class DeductionFinder {
 public:
  DeductionFinder(const Origins& origins, size_t argument, std::vector<Deduction>& found)
      : origins_(origins), argument_(argument), found_(found) {}

  void Find(clang::QualType type, const Scope& scope, const std::vector<Step>& path) {
    type = type.getNonReferenceType().getCanonicalType();
    if (type->isPointerType())
      return Add(From::kDType, ParameterOf(type->getPointeeType(), scope), path);
    if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe())
      return Find(array->getElementType(), scope, Then(path, {}));
    Add(From::kNumber, ParameterOf(type, scope), path);
    const auto* special = type->getAs<clang::TemplateSpecializationType>();
    const auto* generic = special == nullptr ? nullptr
                                             : llvm::dyn_cast_or_null<clang::ClassTemplateDecl>(
                                                   special->getTemplateName().getAsTemplateDecl());
    if (generic == nullptr || special->template_arguments().empty()) return;
    Scope inner;
    for (const clang::TemplateArgument& argument : special->template_arguments())
      inner.push_back(ParameterOf(argument, scope));
    const clang::TemplateArgument& first = special->template_arguments()[0];
    const bool is_accessor = generic->getQualifiedNameAsString() == "hotjit::Accessor";
    if (is_accessor || IsSpan(*generic)) {
      Add(From::kDType, inner[0], path);
      if (is_accessor) Add(From::kRank, inner.at(1), path);
    } else if (generic->isInStdNamespace()) {
      if (generic->getName() == "optional") Find(first.getAsType(), scope, path);
      if (IsOneOf(generic->getName(), {"vector", "array"}))
        Find(first.getAsType(), scope, Then(path, {}));
    } else if (origins_.IsUser(generic->getLocation()) && generic->getTemplateDepth() == 0 &&
               entered_.insert(generic).second) {
      FindInFields(*generic->getTemplatedDecl(), inner, path);
      entered_.erase(generic);
    }
  }

 private:
  static std::vector<Step> Then(std::vector<Step> path, Step step) {
    path.push_back(std::move(step));
    return path;
  }

  static std::optional<size_t> ParameterOf(const clang::TemplateArgument& argument,
                                           const Scope& scope) {
    size_t index = scope.size();
    if (argument.getKind() == clang::TemplateArgument::Type) {
      if (const auto* type = argument.getAsType()->getAs<clang::TemplateTypeParmType>())
        index = type->getIndex();
    } else if (argument.getKind() == clang::TemplateArgument::Expression) {
      const auto* name =
          llvm::dyn_cast<clang::DeclRefExpr>(argument.getAsExpr()->IgnoreParenImpCasts());
      if (const auto* value = name == nullptr
                                  ? nullptr
                                  : llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(name->getDecl()))
        index = value->getIndex();
    }
    return index < scope.size() ? scope[index] : std::nullopt;
  }

  void Add(From from, std::optional<size_t> parameter, const std::vector<Step>& path) {
    if (parameter) found_.push_back({from, *parameter, argument_, path});
  }

  void FindInFields(const clang::CXXRecordDecl& pattern, const Scope& scope,
                    const std::vector<Step>& path) {
    const clang::CXXRecordDecl* record = pattern.getDefinition();
    if (record == nullptr) return;
    // After these, a field's place in a tuple is known only for an instantiation.
    bool knows_index = record->getNumBases() == 0;
    for (const clang::FieldDecl* field : record->fields()) {
      knows_index &= field->getIdentifier() != nullptr;
      if (field->getIdentifier() == nullptr) continue;
      const int64_t index = knows_index ? static_cast<int64_t>(field->getFieldIndex()) : -1;
      Find(field->getType(), scope, Then(path, {field->getName().str(), index}));
    }
  }

  const Origins& origins_;
  size_t argument_;
  std::vector<Deduction>& found_;
  llvm::SmallPtrSet<const clang::Decl*, 4> entered_;
};

std::string SpellDefault(const clang::TemplateArgument& argument,
                         const clang::FunctionTemplateDecl& owner) {
  const clang::ASTContext& context = owner.getASTContext();
  if (!argument.isInstantiationDependent() && argument.getKind() == clang::TemplateArgument::Type)
    return SpellType(argument.getAsType(), context);
  if (!argument.isInstantiationDependent() &&
      argument.getKind() == clang::TemplateArgument::Expression) {
    if (const auto value = argument.getAsExpr()->getIntegerConstantExpr(context))
      return llvm::toString(*value, 10);
  }
  // At the end of the source, a name from the template's own scope could mean something else.
  if (!owner.getDeclContext()->getRedeclContext()->isTranslationUnit()) return "";
  std::string text;
  llvm::raw_string_ostream out(text);
  argument.print(context.getPrintingPolicy(), out, /*IncludeType=*/false);
  return text;
}

TemplateParameter DescribeParameter(const clang::NamedDecl& declaration,
                                    const clang::FunctionTemplateDecl& owner) {
  TemplateParameter parameter;
  if (!declaration.isImplicit()) parameter.name = declaration.getName();
  parameter.is_pack = declaration.isTemplateParameterPack();
  const auto read_default = [&](const auto* kind) {
    if (kind == nullptr || !kind->hasDefaultArgument()) return;
    parameter.has_default = true;
    parameter.default_value = SpellDefault(kind->getDefaultArgument().getArgument(), owner);
  };
  const auto* value = llvm::dyn_cast<clang::NonTypeTemplateParmDecl>(&declaration);
  read_default(value);
  read_default(llvm::dyn_cast<clang::TemplateTypeParmDecl>(&declaration));
  read_default(llvm::dyn_cast<clang::TemplateTemplateParmDecl>(&declaration));
  parameter.is_type = value == nullptr;
  if (value != nullptr && !value->getType()->isDependentType() &&
      !value->getType()->isUndeducedType()) {
    parameter.value_type = SpellType(value->getType(), owner.getASTContext());
    parameter.needs_cast = value->getType()->isEnumeralType() || value->getType()->isFloatingType();
  }
  return parameter;
}

}  // namespace

void DescribeTemplate(const clang::FunctionTemplateDecl& declaration, const Origins& origins,
                      Template& described) {
  const clang::FunctionDecl& function = *declaration.getTemplatedDecl();
  const clang::ASTContext& context = function.getASTContext();
  const Place place = PlaceOf(function.getLocation(), context.getSourceManager());
  described.is_exported = true;
  described.is_kernel = IsKernel(function);
  described.place = place.file + ":" + std::to_string(place.line);
  described.arguments = ListParameters(function);
  described.result = OutlineOf(function.getReturnType(), function, origins);
  described.parameters.clear();
  described.deductions.clear();

  Scope scope;
  std::vector<std::string> parameters;
  for (const clang::NamedDecl* parameter : *declaration.getTemplateParameters()) {
    scope.emplace_back(parameter->isTemplateParameterPack() ? std::nullopt
                                                            : std::optional(scope.size()));
    described.parameters.push_back(DescribeParameter(*parameter, declaration));
    llvm::raw_string_ostream out(parameters.emplace_back());
    parameter->print(out, context.getPrintingPolicy());
  }
  std::vector<std::string> arguments;
  for (const auto [index, argument] : llvm::enumerate(described.arguments)) {
    const clang::QualType written = function.getParamDecl(index)->getType();
    argument.type = OutlineOf(written, function, origins);
    DeductionFinder(origins, index, described.deductions).Find(written, scope, {});
    const std::string& type = argument.type.spelling;
    arguments.push_back(type + (type.ends_with('*') || type.ends_with('&') ? "" : " ") +
                        argument.name +
                        (argument.default_value.empty() ? "" : " = " + argument.default_value));
  }
  described.declaration = "template <" + Join(parameters, ", ") + "> " +
                          (described.is_kernel ? "__global__ " : "") +
                          function.getReturnType().getAsString(context.getPrintingPolicy()) + " " +
                          described.name + "(" + Join(arguments, ", ") + ")";
}

}  // namespace hotjit::compiler
