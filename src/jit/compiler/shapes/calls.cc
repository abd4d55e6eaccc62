#include "src/jit/compiler/shapes/calls.h"

#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/exports/type_binding.h"
#include "src/support/text.h"

namespace hotjit::compiler {

Family FamilyOf(clang::QualType type) {
  const clang::RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  if (record == nullptr) return Family::kOther;
  const std::string name = record->getQualifiedNameAsString();
  if (name == "hotjit::Tensor") return Family::kTensor;
  if (name == "hotjit::Shape") return Family::kShape;
  if (name == "hotjit::Accessor") return Family::kView;
  if (name == "__gnu_cxx::__normal_iterator") return Family::kPosition;
  if (IsOneOf(RecordName(type.getNonReferenceType()), {"DLDataType", "DLDevice"}))
    return Family::kPlain;
  if (const auto* span = AsSpecialization(type.getNonReferenceType()); span && IsSpan(*span)) {
    return DTypeOf(span->getTemplateArgs()[0].getAsType(), span->getASTContext()) ? Family::kView
                                                                                  : Family::kOther;
  }
  if (!record->isInStdNamespace()) return Family::kOther;
  if (IsOneOf(record->getName(), {"vector", "array", "initializer_list"})) return Family::kSequence;
  if (IsOneOf(record->getName(), {"tuple", "pair"})) return Family::kTuple;
  return record->getName() == "optional" ? Family::kOptional : Family::kOther;
}

bool IsDLTensor(const clang::RecordDecl& record) {
  return RecordName(record.getASTContext().getCanonicalTagType(&record)) == "DLTensor";
}

std::optional<CallSite> CallSite::Of(const clang::Stmt* statement) {
  if (const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(statement)) {
    return CallSite{made,    made->getConstructor(),
                    "",      FamilyOf(made->getType()),
                    nullptr, {made->arg_begin(), made->arg_end()}};
  }
  const auto* call = llvm::dyn_cast<clang::CallExpr>(statement);
  if (call == nullptr || call->getDirectCallee() == nullptr) return std::nullopt;
  CallSite site = {call, call->getDirectCallee(), call->getDirectCallee()->getNameAsString()};
  site.arguments.assign(call->arg_begin(), call->arg_end());
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(site.callee);
  if (method == nullptr) return site;
  site.family = FamilyOf(method->getASTContext().getCanonicalTagType(method->getParent()));
  if (const auto* member = llvm::dyn_cast<clang::CXXMemberCallExpr>(call)) {
    site.object = member->getImplicitObjectArgument();
  } else if (llvm::isa<clang::CXXOperatorCallExpr>(call)) {
    site.object = site.arguments.front();
    site.arguments.erase(site.arguments.begin());
  }
  return site;
}

bool CallSite::IsNamed(std::initializer_list<std::string_view> names) const {
  return IsOneOf(name, names);
}

bool CallSite::IsStandard(std::initializer_list<std::string_view> names) const {
  return callee->isInStdNamespace() && IsNamed(names);
}

}  // namespace hotjit::compiler
