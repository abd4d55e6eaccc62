// The part of ShapeReader that knows calls: of hotjit::Tensor, the standard library and helpers.
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

// Reading a helper's body costs this much of the limit on nesting, which so ends a recursion.
constexpr int kDepthOfCall = 32;

bool IsPosition(const clang::Expr* expression) {
  return expression->getType()->isPointerType() ||
         FamilyOf(expression->getType()) == Family::kPosition;
}

// Whether an optional or a tuple would cut an integer down as it stores it.
bool Narrows(const CallSite& call, const clang::ASTContext& context) {
  const auto* made = AsSpecialization(call.whole->getType());
  llvm::ArrayRef<clang::TemplateArgument> items = made->getTemplateArgs().asArray();
  if (items[0].getKind() == clang::TemplateArgument::Pack) items = items[0].pack_elements();
  return llvm::any_of(llvm::zip(items, call.arguments), [&](const auto& pair) {
    const clang::QualType to = std::get<0>(pair).getAsType();
    const clang::QualType from = std::get<1>(pair)->getType();
    return to->isIntegerType() && from->isArithmeticType() &&
           context.getTypeSize(to) < std::min<uint64_t>(32, context.getTypeSize(from));
  });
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
      if (written.size() != 1 || Narrows(call, context_)) return std::nullopt;
      return given[0];
    case Family::kTuple:
      if (written.empty() || Narrows(call, context_)) return std::nullopt;
      return source == Family::kTuple ? given[0] : ListOf(given);
    case Family::kPosition:
    case Family::kView:
      return source == call.family ? std::optional(given[0]) : std::nullopt;
    case Family::kShape:
    case Family::kSequence:
      if (written.empty() && RecordName(call.whole->getType()) != "array") return ListOf({});
      if (source == Family::kSequence) return given[0];
      if (RecordName(call.whole->getType()) == "vector" && written[0]->getType()->isIntegerType()) {
        const bool has_numbers = AsSpecialization(call.whole->getType())
                                     ->getTemplateArgs()[0]
                                     .getAsType()
                                     ->isIntegerType();
        if (!has_numbers) return std::nullopt;
        const bool has_value = written.size() > 1 && written[1]->getType()->isIntegerType();
        return Term::Make(ShapeOp::kRepeat, {ListOf({has_value ? given[1] : 0}), given[0]});
      }
      if (written.size() != 2 || !IsPosition(written[0])) return std::nullopt;
      return Between(given[0],
                     IsPosition(written[1]) ? given[1] : Moved(given[0], ShapeOp::kAdd, given[1]));
    default:
      return ReadStruct(call);
  }
}

// Such as a dim3, or a kernel's parameters. Its constructor may only initialise its members.
std::optional<Term> ShapeReader::ReadStruct(const CallSite& call) {
  if (!call.whole->getType()->isRecordType()) return std::nullopt;
  if (call.callee->isTrivial()) return Uninitialized(call.whole->getType());
  const clang::FunctionDecl* definition = nullptr;
  if (!call.callee->hasBody(definition) || definition->getBody() == nullptr ||
      !definition->getBody()->children().empty())
    return std::nullopt;
  return ShapeReader(shared_, *definition, depth_ + kDepthOfCall).Run(ReadAll(call.arguments));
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
  ShapeReader helper(shared_, *definition, depth_ + kDepthOfCall);
  if (call.object != nullptr) {
    const clang::CXXRecordDecl* closure = llvm::cast<clang::CXXMethodDecl>(definition)->getParent();
    if (!closure->isLambda()) return std::nullopt;
    helper.assigned_ = assigned_;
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
  return helper.Run(ReadAll(call.arguments));
}

std::optional<Term> ShapeReader::ReadStandard(const CallSite& call) {
  std::vector<Term> given = ReadAll(call.arguments);
  if (call.IsNamed({"make_tuple", "make_pair"})) return ListOf(given);
  if (given.empty()) return std::nullopt;
  if (call.IsNamed({"move", "forward", "make_optional"}) && given.size() == 1) return given[0];
  if (call.name == "get") {
    const clang::TemplateArgument& index = call.callee->getTemplateSpecializationArgs()->get(0);
    if (index.getKind() != clang::TemplateArgument::Integral) return std::nullopt;
    return ItemOf(given[0], index.getAsIntegral().getExtValue());
  }
  if (call.IsNamed({"next", "prev"}))
    return Moved(given[0], call.name == "next" ? ShapeOp::kAdd : ShapeOp::kSubtract, given.back());
  if (call.IsNamed({"operator==", "operator!="}) &&
      RecordName(call.arguments.back()->getType()) == "nullopt_t")
    return call.name == "operator!=" ? IsPresent(given[0]) : Not(IsPresent(given[0]));
  if (!call.whole->getType()->isIntegerType()) return std::nullopt;
  if (call.name == "clamp" && given.size() == 3)
    return Term::Make(ShapeOp::kMinimum,
                      {Term::Make(ShapeOp::kMaximum, {given[0], given[1]}), given[2]});
  if (!call.IsNamed({"min", "max"}) || given.size() > 2) return std::nullopt;
  // In braces, there may be any number of them.
  if (FamilyOf(call.arguments[0]->getType()) == Family::kSequence) {
    const Term list = given[0];
    const int64_t count = given.size() == 1 ? LengthOf(list).number().value_or(0) : 0;
    given.clear();
    for (int64_t i = 0; i < count; ++i) given.push_back(ItemOf(list, i));
  }
  std::optional<Term> extreme;
  const ShapeOp op = call.name == "min" ? ShapeOp::kMinimum : ShapeOp::kMaximum;
  for (const Term& each : given) extreme = extreme ? Term::Make(op, {*extreme, each}) : each;
  return extreme;
}

std::optional<Term> ShapeReader::ReadCall(const CallSite& call) {
  if (call.is_constructor()) return ReadConstruction(call);
  if (call.family != Family::kOther) return ReadMethod(call);
  const std::vector<const clang::Expr*>& arguments = call.arguments;
  if (call.callee->getBuiltinID() == clang::Builtin::BI__builtin_expect) return Read(arguments[0]);
  const bool is_systems = context_.getSourceManager().isInSystemHeader(call.callee->getLocation());
  if (is_systems && call.IsNamed({"abs", "labs"}) && arguments.size() == 1 &&
      call.whole->getType()->isIntegerType()) {
    const Term value = Read(arguments[0]);
    return Term::Make(ShapeOp::kMaximum, {value, Term::Make(ShapeOp::kSubtract, {0, value})});
  }
  if (call.callee->isInStdNamespace()) return ReadStandard(call);
  if (is_systems && call.IsNamed({"operator==", "operator!="}) && arguments.size() == 2 &&
      FamilyOf(arguments[0]->getType()) == Family::kShape) {
    const Term is_equal = Term::Make(ShapeOp::kEqual, ReadAll(arguments));
    return call.name == "operator==" ? is_equal : Not(is_equal);
  }
  return ReadHelper(call);
}

}  // namespace hotjit::compiler
