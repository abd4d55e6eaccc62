// The part of ShapeReader that knows the language's own expressions.
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

constexpr int64_t kMostItems = 128;

std::optional<Term> FromConstant(const clang::APValue& value) {
  if (value.isInt()) {
    if (value.getInt().getBitWidth() > 64) return std::nullopt;
    return Term(static_cast<int64_t>(value.getInt().extOrTrunc(64).getZExtValue()));
  }
  if (!value.isStruct()) return std::nullopt;
  std::vector<Term> fields;
  for (unsigned i = 0; i < value.getStructNumFields(); ++i) {
    const std::optional<Term> field = FromConstant(value.getStructField(i));
    if (!field) return std::nullopt;
    fields.push_back(*field);
  }
  return ListOf(std::move(fields));
}

// The remainder that is never negative, as `value & (modulus - 1)` is.
Term LowBits(const Term& value, int64_t modulus) {
  const Term remainder = Term::Make(ShapeOp::kRemainder, {value, modulus});
  return Term::Make(ShapeOp::kRemainder,
                    {Term::Make(ShapeOp::kAdd, {remainder, modulus}), modulus});
}

// Only shifts and masks by constants, which are ways to write a division.
std::optional<Term> CalculateBits(clang::BinaryOperatorKind kind, const Term& value,
                                  int64_t constant) {
  const auto rounded_down = [&](int64_t step) {
    return Term::Make(ShapeOp::kSubtract, {value, LowBits(value, step)});
  };
  if (kind == clang::BO_And) {
    const auto mask = static_cast<uint32_t>(constant < 0 ? ~constant : constant);
    if (!llvm::isMask_32(mask) || mask != (constant < 0 ? ~constant : constant))
      return std::nullopt;
    return constant < 0 ? rounded_down(int64_t{mask} + 1) : LowBits(value, int64_t{mask} + 1);
  }
  if (constant < 0 || constant > 32) return std::nullopt;
  const int64_t power = int64_t{1} << constant;
  return kind == clang::BO_Shl ? Term::Make(ShapeOp::kMultiply, {value, power})
                               : Term::Make(ShapeOp::kDivide, {rounded_down(power), power});
}

// An unsigned value that has wrapped around is a negative term, and above those that have not.
Term IsLess(clang::QualType type, const Term& first, const Term& second) {
  const auto less = [](const Term& a, const Term& b) { return Term::Make(ShapeOp::kLess, {a, b}); };
  if (!type->isUnsignedIntegerType()) return less(first, second);
  return Select(Term::Make(ShapeOp::kEqual, {less(first, 0), less(second, 0)}), less(first, second),
                less(second, 0));
}

// What stands for the same value as its only operand.
const clang::Expr* Unwrapped(const clang::Expr* expression) {
  if (const auto* given = llvm::dyn_cast<clang::CXXDefaultArgExpr>(expression))
    return given->getExpr();
  if (const auto* given = llvm::dyn_cast<clang::CXXDefaultInitExpr>(expression))
    return given->getExpr();
  if (const auto* rewritten = llvm::dyn_cast<clang::CXXRewrittenBinaryOperator>(expression))
    return rewritten->getSemanticForm();
  if (!llvm::isa<clang::ParenExpr, clang::FullExpr, clang::MaterializeTemporaryExpr,
                 clang::CXXBindTemporaryExpr, clang::CXXStdInitializerListExpr>(expression))
    return nullptr;
  return llvm::cast<clang::Expr>(*expression->child_begin());
}

}  // namespace

std::optional<Term> ShapeReader::Calculate(clang::BinaryOperatorKind kind, clang::QualType type,
                                           const Term& left, const Term& right) {
  if (type->isPointerType() && (kind == clang::BO_Add || kind == clang::BO_Sub))
    return Moved(left, kind == clang::BO_Add ? ShapeOp::kAdd : ShapeOp::kSubtract, right);
  if (!type->isIntegralOrEnumerationType()) return std::nullopt;
  const auto make = [&](ShapeOp op) { return Term::Make(op, {left, right}); };
  switch (kind) {
    case clang::BO_Add:
      return make(ShapeOp::kAdd);
    case clang::BO_Sub:
      return make(ShapeOp::kSubtract);
    case clang::BO_Mul:
      return make(ShapeOp::kMultiply);
    case clang::BO_Div:
      return make(ShapeOp::kDivide);
    case clang::BO_Rem:
      return make(ShapeOp::kRemainder);
    case clang::BO_LT:
      return IsLess(type, left, right);
    case clang::BO_GT:
      return IsLess(type, right, left);
    case clang::BO_LE:
      return Not(IsLess(type, right, left));
    case clang::BO_GE:
      return Not(IsLess(type, left, right));
    case clang::BO_EQ:
      return make(ShapeOp::kEqual);
    case clang::BO_NE:
      return Not(make(ShapeOp::kEqual));
    case clang::BO_LAnd:
      return Select(left, right, 0);
    case clang::BO_LOr:
      return Select(left, 1, right);
    case clang::BO_And:
      // An unsigned int's ~15 is a mask like an int's.
      if (right.number() > INT32_MAX && right.number() <= UINT32_MAX &&
          type->isSpecificBuiltinType(clang::BuiltinType::UInt))
        return CalculateBits(kind, left, static_cast<int32_t>(*right.number()));
      [[fallthrough]];
    case clang::BO_Shl:
    case clang::BO_Shr:
      return right.number() ? CalculateBits(kind, left, *right.number()) : std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Term> ShapeReader::ReadConstant(const clang::Expr* expression) const {
  const clang::QualType type = expression->getType();
  clang::Expr::EvalResult result;
  // Running a function of the user's here could take as long as the build.
  const std::optional<CallSite> call = CallSite::Of(expression);
  const bool is_trait = call && call->arguments.empty() && call->object == nullptr &&
                        context_.getSourceManager().isInSystemHeader(call->callee->getLocation());
  if (expression->isValueDependent() ||
      (!type->isIntegralOrEnumerationType() && FamilyOf(type) != Family::kPlain) ||
      (!is_trait && !llvm::isa<clang::UnaryExprOrTypeTraitExpr>(expression) &&
       Contains<clang::CallExpr, clang::CXXConstructExpr>(expression)) ||
      !expression->EvaluateAsRValue(result, context_) || result.HasSideEffects)
    return std::nullopt;
  return FromConstant(result.Val);
}

std::optional<Term> ShapeReader::ReadCast(const clang::CastExpr& cast) {
  const clang::Expr* operand = cast.getSubExpr();
  switch (cast.getCastKind()) {
    case clang::CK_IntegralCast:
      // A size that does not fit an int makes the function itself go wrong, and the call is
      // checked.
      if (context_.getTypeSize(cast.getType()) <
          std::min<uint64_t>(32, context_.getTypeSize(operand->getType())))
        return std::nullopt;
      return Read(operand);
    case clang::CK_IntegralToBoolean:
      return Not(Not(Read(operand)));
    case clang::CK_PointerToBoolean:
      return IsPresent(Read(operand));
    case clang::CK_NullToPointer:
      return Term::Make(ShapeOp::kNone);
    case clang::CK_ArrayToPointerDecay:
      return StartOf(Read(operand));
    case clang::CK_LValueToRValue:
    case clang::CK_NoOp:
    case clang::CK_ConstructorConversion:
    case clang::CK_UserDefinedConversion:
      return Read(operand);
    default:
      return std::nullopt;
  }
}

std::optional<Term> ShapeReader::ReadUnary(const clang::UnaryOperator& operation) {
  Term operand = Read(operation.getSubExpr());
  switch (operation.getOpcode()) {
    case clang::UO_Plus:
      return operand;
    case clang::UO_Minus:
      return Calculate(clang::BO_Sub, operation.getType(), 0, operand);
    case clang::UO_Not:
      return Calculate(clang::BO_Sub, operation.getType(), -1, operand);
    case clang::UO_LNot:
      return Not(operand);
    case clang::UO_Deref:
      if (RecordName(operation.getType()) == "DLTensor") return operand;
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

std::optional<Term> ShapeReader::ReadField(const clang::MemberExpr& member) {
  const auto* field = llvm::dyn_cast<clang::FieldDecl>(member.getMemberDecl());
  if (field == nullptr || field->isBitField() || field->getParent()->isUnion()) return std::nullopt;
  const Term whole = Read(member.getBase());
  if (!IsDLTensor(*field->getParent())) {
    const std::optional<CallSite> call = CallSite::Of(member.getBase()->IgnoreParenImpCasts());
    if (member.isArrow() && !(call && call->family == Family::kOptional)) return std::nullopt;
    return ItemOf(whole, field->getFieldIndex());
  }
  if (field->getName() == "shape") return StartOf(ItemOf(whole, kShapePart));
  if (field->getName() == "ndim") return LengthOf(ItemOf(whole, kShapePart));
  if (field->getName() == "dtype") return ItemOf(whole, kDTypePart);
  if (field->getName() == "device") return ItemOf(whole, kDevicePart);
  return std::nullopt;
}

std::optional<Term> ShapeReader::ReadBraces(const clang::InitListExpr& list) {
  const clang::QualType type = list.getType();
  const std::vector<Term> items = ReadAll({list.getInits(), list.getNumInits()});
  // A std::array wraps an array.
  if (items.size() == 1 && (list.isTransparent() || FamilyOf(type) == Family::kSequence))
    return items[0];
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  const bool is_whole =
      record == nullptr ? type->isArrayType() && !list.hasArrayFiller()
                        : record->getNumBases() == 0 && !record->isUnion() && !IsDLTensor(*record);
  return is_whole ? std::optional(ListOf(items)) : std::nullopt;
}

std::optional<Term> ShapeReader::ReadNullTest(const clang::BinaryOperator& operation) {
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(operation.getRHS());
  if (cast == nullptr || cast->getCastKind() != clang::CK_NullToPointer) return std::nullopt;
  const Term is_present = IsPresent(Read(operation.getLHS()));
  return operation.getOpcode() == clang::BO_NE ? is_present : Not(is_present);
}

// Its items can be set one by one.
Term ShapeReader::Uninitialized(clang::QualType type) const {
  const Term unknown = Term::Obstacle{nullptr, "a size is never set"};
  int64_t count = -1;
  if (const auto* array = context_.getAsConstantArrayType(type)) count = array->getSExtSize();
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->getNumBases() == 0 && !record->isUnion() && !IsDLTensor(*record))
    count = std::ranges::distance(record->fields());
  return count < 0 || count > kMostItems ? unknown : ListOf(std::vector(count, unknown));
}

std::optional<Term> ShapeReader::ReadSyntax(const clang::Expr* expression) {
  const auto* folded = llvm::dyn_cast<clang::ConstantExpr>(expression);
  if (folded != nullptr && folded->getResultAPValueKind() == clang::APValue::Int)
    return FromConstant(folded->getAPValueResult());
  if (const clang::Expr* inner = Unwrapped(expression)) return Read(inner);
  if (std::optional<Term> constant = ReadConstant(expression)) return constant;
  if (RecordName(expression->getType()) == "nullopt_t") return Term::Make(ShapeOp::kNone);
  if (const auto* mention = llvm::dyn_cast<clang::DeclRefExpr>(expression)) {
    for (const Variables* variables : {&forgotten_, &path_.variables}) {
      if (const auto found = variables->find(mention->getDecl()); found != variables->end())
        return found->second;
    }
    return std::nullopt;
  }
  if (const std::optional<CallSite> call = CallSite::Of(expression)) return ReadCall(*call);
  if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(expression)) return ReadCast(*cast);
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(expression))
    return ReadUnary(*unary);
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(expression)) return ReadField(*member);
  if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(expression)) return ReadBraces(*list);
  if (const auto* choice = llvm::dyn_cast<clang::ConditionalOperator>(expression))
    return Select(Read(choice->getCond()), Read(choice->getLHS()), Read(choice->getRHS()));
  if (const auto* item = llvm::dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    if (!item->getBase()->getType()->isPointerType()) return std::nullopt;
    return ItemAt(Moved(Read(item->getBase()), ShapeOp::kAdd, Read(item->getIdx())));
  }
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(expression);
  if (binary == nullptr) return std::nullopt;
  const clang::Expr* left = binary->getLHS();
  if (left->getType()->isPointerType() && binary->isEqualityOp()) return ReadNullTest(*binary);
  if (!binary->getRHS()->getType()->isIntegralOrEnumerationType()) return std::nullopt;
  return Calculate(binary->getOpcode(), left->getType(), Read(left), Read(binary->getRHS()));
}

Term ShapeReader::Read(const clang::Expr* expression) {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  if (IsSpent()) return Term::Obstacle{nullptr, "the function is too long"};
  if (expression == nullptr || expression->getType().isNull())
    return Uninitialized(context_.VoidTy);
  return ReadSyntax(expression).value_or(Term::Obstacle{expression, kNotPlain});
}

std::vector<Term> ShapeReader::ReadAll(llvm::ArrayRef<const clang::Expr*> expressions) {
  std::vector<Term> terms;
  for (const clang::Expr* each : expressions) terms.push_back(Read(each));
  return terms;
}

}  // namespace hotjit::compiler
