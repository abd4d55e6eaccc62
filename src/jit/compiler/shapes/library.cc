// The part of ShapeReader that knows calls: of hotjit::Tensor, the standard library and helpers.
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

// Reading a helper's body costs this much of the limit on nesting, which so ends a recursion.
constexpr int kDepthOfCall = 16;

bool IsPosition(const clang::Expr* expression) {
  return expression->getType()->isPointerType() ||
         FamilyOf(expression->getType()) == Family::kPosition;
}

std::optional<Term> ReadSequenceMethod(const CallSite& call, const Term& list,
                                       const std::vector<Term>& given) {
  if (call.IsNamed({"operator[]", "at"})) return ItemOf(list, given[0]);
  if (call.IsNamed({"front", "back"})) return ItemOf(list, call.name == "back" ? -1 : 0);
  if (call.name == "size") return LengthOf(list);
  if (call.name == "empty") return Not(LengthOf(list));
  if (call.IsNamed({"begin", "cbegin", "data"})) return StartOf(list);
  if (call.IsNamed({"end", "cend"})) return ListOf({list, LengthOf(list)});
  return std::nullopt;
}

}  // namespace

std::optional<Term> ShapeReader::ReadConstruction(const CallSite& call) {
  std::vector<const clang::Expr*> written = call.arguments;
  std::erase_if(written, [](auto* each) { return llvm::isa<clang::CXXDefaultArgExpr>(each); });
  const std::vector<Term> given = ReadAll(written);
  const auto* constructor = llvm::cast<clang::CXXConstructorDecl>(call.callee);
  if (constructor->isCopyOrMoveConstructor() &&
      (call.family != Family::kOther || constructor->isDefaulted()))
    return given[0];
  const Family source = written.size() == 1 ? FamilyOf(written[0]->getType()) : Family::kOther;
  switch (call.family) {
    case Family::kTensor:
      return written.empty() ? std::optional(Term::Make(ShapeOp::kNone)) : std::nullopt;
    case Family::kOptional:
      if (written.empty()) return Term::Make(ShapeOp::kNone);
      return written.size() == 1 ? std::optional(given[0]) : std::nullopt;
    case Family::kTuple:
      if (written.empty()) return std::nullopt;
      return source == Family::kTuple ? given[0] : ListOf(given);
    case Family::kPosition:
    case Family::kView:
      return source == call.family ? std::optional(given[0]) : std::nullopt;
    case Family::kShape:
    case Family::kSequence:
      if (written.empty() && RecordName(call.whole->getType()) != "array") return ListOf({});
      if (source == Family::kSequence) return given[0];
      if (written.size() != 2 || !IsPosition(written[0])) return std::nullopt;
      return Between(given[0],
                     IsPosition(written[1]) ? given[1] : Moved(given[0], ShapeOp::kAdd, given[1]));
    default:
      return std::nullopt;
  }
}

std::optional<Term> ShapeReader::ReadTensorMethod(const CallSite& call, const Term& tensor) {
  Term shape = ItemOf(tensor, kShapePart);
  if (call.name == "size" && call.arguments.size() == 1)
    return ItemOf(shape, Read(call.arguments[0]));
  if (call.IsNamed({"numel", "size"})) return Term::Make(ShapeOp::kProduct, {shape});
  if (call.name == "shape") return shape;
  if (call.name == "ndim") return LengthOf(shape);
  if (call.name == "dtype") return ItemOf(tensor, kDTypePart);
  if (call.name == "device") return ItemOf(tensor, kDevicePart);
  if (call.name == "defined") return IsPresent(tensor);
  if (call.IsNamed({"operator->", "view_for_writing", "accessor"})) return tensor;
  return std::nullopt;
}

std::optional<Term> ShapeReader::ReadMethod(const CallSite& call) {
  const std::vector<Term> given = ReadAll(call.arguments);
  if (call.object == nullptr) {
    if (call.family != Family::kTensor) return std::nullopt;
    if (call.IsNamed({"Empty", "Zeros"})) return ListOf(given);
    return call.IsNamed({"EmptyLike", "ZerosLike"}) ? std::optional(given[0]) : std::nullopt;
  }
  Term object = Read(call.object);
  switch (call.family) {
    case Family::kTensor:
    case Family::kView:
      return ReadTensorMethod(call, object);
    case Family::kShape:
    case Family::kSequence:
      return ReadSequenceMethod(call, object, given);
    case Family::kOptional:
      if (call.IsNamed({"has_value", "operator bool"})) return IsPresent(object);
      if (call.IsNamed({"value", "operator*", "operator->"})) return object;
      if (call.name == "value_or") return Select(IsPresent(object), object, given[0]);
      return std::nullopt;
    case Family::kPosition:
      if (!call.IsNamed({"operator+", "operator-"})) return std::nullopt;
      return Moved(object, call.name == "operator+" ? ShapeOp::kAdd : ShapeOp::kSubtract, given[0]);
    default:
      return std::nullopt;
  }
}

std::optional<Term> ShapeReader::ReadHelper(const CallSite& call) {
  const clang::FunctionDecl* definition = nullptr;
  if (!call.callee->hasBody(definition) || definition->isWeak()) return std::nullopt;
  ShapeReader helper(context_, steps_, depth_ + kDepthOfCall);
  if (call.object != nullptr) {
    const clang::CXXRecordDecl* closure = llvm::cast<clang::CXXMethodDecl>(definition)->getParent();
    if (!closure->isLambda()) return std::nullopt;
    for (const clang::LambdaCapture& capture : closure->captures()) {
      const clang::ValueDecl* variable =
          capture.capturesVariable() ? capture.getCapturedVar() : nullptr;
      const auto found = path_.variables.find(variable);
      const bool is_current =
          capture.getCaptureKind() == clang::LCK_ByRef || !assigned_.contains(variable);
      if (found != path_.variables.end() && is_current && !forgotten_.contains(variable))
        helper.path_.variables.insert(*found);
    }
  }
  return helper.Run(*definition, ReadAll(call.arguments));
}

std::optional<Term> ShapeReader::ReadCall(const CallSite& call) {
  if (call.is_constructor()) return ReadConstruction(call);
  if (call.family != Family::kOther) return ReadMethod(call);
  const std::vector<const clang::Expr*>& arguments = call.arguments;
  if (call.IsStandard({"make_tuple", "make_pair"})) return ListOf(ReadAll(arguments));
  if ((call.IsStandard({"move", "forward", "make_optional"}) && arguments.size() == 1) ||
      call.callee->getBuiltinID() == clang::Builtin::BI__builtin_expect)
    return Read(arguments[0]);
  if (call.IsStandard({"get"})) {
    const clang::TemplateArgument& index = call.callee->getTemplateSpecializationArgs()->get(0);
    if (index.getKind() != clang::TemplateArgument::Integral) return std::nullopt;
    return ItemOf(Read(arguments[0]), index.getAsIntegral().getExtValue());
  }
  if (call.IsStandard({"min", "max"}) && arguments.size() == 2 &&
      call.whole->getType()->isIntegerType())
    return Term::Make(call.name == "min" ? ShapeOp::kMinimum : ShapeOp::kMaximum,
                      ReadAll(arguments));
  if (call.IsNamed({"operator==", "operator!="}) && llvm::all_of(arguments, [](auto* each) {
        return FamilyOf(each->getType()) == Family::kShape;
      })) {
    const Term is_equal = Term::Make(ShapeOp::kEqual, ReadAll(arguments));
    return call.name == "operator==" ? is_equal : Not(is_equal);
  }
  if (context_.getSourceManager().isInSystemHeader(call.callee->getLocation()) &&
      llvm::none_of(arguments,
                    [](auto* each) { return FamilyOf(each->getType()) == Family::kPlain; }))
    return std::nullopt;
  return ReadHelper(call);
}

}  // namespace hotjit::compiler
