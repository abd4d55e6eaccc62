// The part of ShapeReader that knows the statements which change a variable.
#include "src/jit/compiler/shapes/reader.h"

namespace hotjit::compiler {
namespace {

// An expression that names an item or a field of `whole`.
struct Part {
  const clang::Expr* whole;
  const clang::Expr* index;  // null if it is `fixed_index`
  int64_t fixed_index = 0;
};

std::optional<Part> AsPart(const clang::Expr* expression) {
  if (const auto* item = llvm::dyn_cast<clang::ArraySubscriptExpr>(expression)) {
    const clang::Expr* base = item->getBase()->IgnoreParenImpCasts();
    if (base->getType()->isArrayType()) return Part{base, item->getIdx()};
  } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(expression)) {
    const auto* field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl());
    if (field != nullptr && !member->isArrow() && !field->isBitField() &&
        !field->getParent()->isUnion() && !field->getType()->isReferenceType() &&
        !IsDLTensor(*field->getParent()))
      return Part{member->getBase()->IgnoreParens(), nullptr, field->getFieldIndex()};
  } else if (const auto call = CallSite::Of(expression);
             call && call->family == Family::kSequence) {
    if (call->IsNamed({"operator[]", "at"}))
      return Part{call->object->IgnoreParens(), call->arguments[0]};
    if (call->IsNamed({"front", "back"}))
      return Part{call->object->IgnoreParens(), nullptr, call->name == "back" ? -1 : 0};
  }
  return std::nullopt;
}

// The variable that `target` is, or is a part of. Null if there is none, or if it is a reference.
const clang::DeclRefExpr* VariableOf(const clang::Expr* target) {
  target = target->IgnoreParens();
  while (const std::optional<Part> part = AsPart(target)) target = part->whole;
  const auto* mention = llvm::dyn_cast<clang::DeclRefExpr>(target);
  const auto* variable = mention ? llvm::dyn_cast<clang::VarDecl>(mention->getDecl()) : nullptr;
  const bool is_own =
      variable != nullptr && variable->hasLocalStorage() && !variable->getType()->isReferenceType();
  return is_own ? mention : nullptr;
}

}  // namespace

void ShapeReader::Assign(const clang::Expr* target, const Term& value, const clang::Expr* source) {
  if (const std::optional<Part> part = AsPart(target->IgnoreParens())) {
    if (target->getType()->isArithmeticType()) source = nullptr;  // a number borrows nothing
    const Term index = part->index == nullptr ? Term(part->fixed_index) : Read(part->index);
    return Assign(part->whole, Term::Make(ShapeOp::kWith, {Read(part->whole), index, value}),
                  source);
  }
  const clang::ValueDecl* variable = VariableOf(target)->getDecl();
  assigned_.insert(variable);
  while (auto borrowing = borrowers_.extract(variable)) Forget(borrowing.mapped(), target);
  Bind(*variable, value, source);
}

bool ShapeReader::UpdateSequence(const CallSite& call) {
  if (call.IsNamed({"reserve", "shrink_to_fit"})) return true;
  const Term list = Read(call.object);
  const std::vector<Term> given = ReadAll(call.arguments);
  const auto slice = [&](const Term& start, const Term& end) {
    return Term::Make(ShapeOp::kSlice, {list, start, end});
  };
  // The items from `start` to `end` give way to `items`.
  const auto splice = [&](const Term& start, const Term& end, const Term& items) {
    const Term front = Term::Make(ShapeOp::kConcat, {slice(0, start), items});
    return Term::Make(ShapeOp::kConcat, {front, slice(end, LengthOf(list))});
  };
  const auto is_position = [&](size_t index) {
    const clang::QualType type = call.arguments[index]->getType();
    return type->isPointerType() || FamilyOf(type) == Family::kPosition;
  };
  std::optional<Term> changed;
  const bool emplaces =
      call.name == "emplace_back" && given.size() == 1 &&
      call.whole->getType()->isIntegerType() == call.arguments[0]->getType()->isIntegerType();
  if (call.name == "push_back" || emplaces) {
    changed = Term::Make(ShapeOp::kConcat, {list, ListOf(given)});
  } else if (call.name == "assign" && given.size() == 2 && is_position(0)) {
    changed = Between(given[0], given[1]);
  } else if (call.name == "pop_back") {
    changed = slice(0, -1);
  } else if (call.name == "erase") {
    const Term end = given.size() == 2 ? given[1] : Moved(given[0], ShapeOp::kAdd, 1);
    changed = splice(ItemOf(given[0], 1), ItemOf(end, 1), ListOf({}));
  } else if (call.name == "insert" && (given.size() == 2 || is_position(1))) {
    const bool is_list = FamilyOf(call.arguments[1]->getType()) == Family::kSequence;
    const Term items = given.size() == 3 ? Between(given[1], given[2])
                       : is_list         ? given[1]
                                         : ListOf({given[1]});
    changed = splice(ItemOf(given[0], 1), ItemOf(given[0], 1), items);
  }
  if (changed) Assign(call.object, *changed, call.whole);
  return changed.has_value();
}

bool ShapeReader::UpdateByCall(const CallSite& call) {
  if (call.IsStandard({"swap"}) && llvm::all_of(call.arguments, VariableOf)) {
    ForgetChanged(call.whole, {VariableOf(call.arguments[0]), VariableOf(call.arguments[1])});
    const std::vector<Term> values = ReadAll(call.arguments);
    Assign(call.arguments[0], values[1], call.whole);
    Assign(call.arguments[1], values[0], call.whole);
    return true;
  }
  if (call.object == nullptr || call.family == Family::kOther || !VariableOf(call.object))
    return false;
  ForgetChanged(call.whole, VariableOf(call.object));
  if (call.name != "operator=") return call.family == Family::kSequence && UpdateSequence(call);
  Assign(call.object, Read(call.arguments[0]), call.arguments[0]);
  return true;
}

bool ShapeReader::Update(const clang::Expr* expression) {
  if (const std::optional<CallSite> call = CallSite::Of(expression)) return UpdateByCall(*call);
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(expression);
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(expression);
  const clang::Expr* target = nullptr;
  if (unary != nullptr && unary->isIncrementDecrementOp()) target = unary->getSubExpr();
  if (binary != nullptr && binary->isAssignmentOp()) target = binary->getLHS();
  if (target == nullptr || VariableOf(target) == nullptr) return false;
  ForgetChanged(expression, VariableOf(target));
  std::optional<Term> value = binary == nullptr ? Term(1) : Read(binary->getRHS());
  if (binary == nullptr || binary->isCompoundAssignmentOp()) {
    const auto kind = binary != nullptr ? binary->getOpForCompoundAssignment(binary->getOpcode())
                      : unary->isIncrementOp() ? clang::BO_Add
                                               : clang::BO_Sub;
    const bool is_whole = binary == nullptr || binary->getRHS()->getType()->isIntegerType();
    if (!is_whole || context_.getTypeSize(target->getType()) < 32) return false;
    value = Calculate(kind, target->getType(), Read(target), *value);
  }
  if (value) Assign(target, *value, expression);
  return value.has_value();
}

}  // namespace hotjit::compiler
