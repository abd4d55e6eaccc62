#include "src/jit/compiler/shapes/term.h"

namespace hotjit::compiler {
namespace {

// A variable that is used twice in each of a few statements would give an enormous rule.
constexpr size_t kMostNodes = 1024;

}  // namespace

struct Term::Node {
  std::optional<ShapeOp> op;  // none if it is unknown
  int64_t value = 0;
  std::vector<Term> operands = {};
  Obstacle obstacle = {};
  size_t size = 1;
};

Term::Term(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}
Term::Term(int64_t number) : Term(Node{ShapeOp::kNumber, number}) {}
Term::Term(Obstacle obstacle) : Term(Node{std::nullopt, 0, {}, obstacle}) {}

Term Term::Argument(size_t index) {
  return Term(Node{ShapeOp::kArgument, static_cast<int64_t>(index)});
}

bool Term::Is(ShapeOp op) const { return node_->op == op; }

std::optional<int64_t> Term::number() const {
  return Is(ShapeOp::kNumber) ? std::optional(node_->value) : std::nullopt;
}

std::optional<Term> Term::Simplify(ShapeOp op, const std::vector<Term>& operands) {
  if (op == ShapeOp::kList || op == ShapeOp::kNone) return std::nullopt;
  const Term& first = operands[0];
  const std::vector<Term>& inner = first.node_->operands;
  if (op == ShapeOp::kSelect) {
    if (first.number()) return operands[*first.number() != 0 ? 1 : 2];
    return operands[1] == operands[2] ? std::optional(operands[1]) : std::nullopt;
  }
  if (!first.node_->op) return first;
  if (op == ShapeOp::kIsNone && (first.Is(ShapeOp::kNone) || first.Is(ShapeOp::kList)))
    return Term(first.Is(ShapeOp::kNone) ? 1 : 0);
  if (op == ShapeOp::kIsNone && first.Is(ShapeOp::kSelect))
    return Select(inner[0], Make(op, {inner[1]}), Make(op, {inner[2]}));
  if (op == ShapeOp::kLength && first.Is(ShapeOp::kList)) return Term(std::ssize(inner));
  const std::optional<int64_t> second = operands.size() > 1 ? operands[1].number() : std::nullopt;
  if (!second) return std::nullopt;
  if (op >= ShapeOp::kEqual && first.number()) {
    if (const std::optional<int64_t> folded = Calculate(op, *first.number(), *second))
      return Term(*folded);
  }
  if (op == ShapeOp::kAdd && first.number() == 0) return operands[1];
  // The branches may agree on this item, though the condition or other items are unknown.
  if (op == ShapeOp::kItem && first.Is(ShapeOp::kSelect))
    return Select(inner[0], ItemOf(inner[1], *second), ItemOf(inner[2], *second));
  const int64_t index = *second < 0 ? *second + std::ssize(inner) : *second;
  if (!first.Is(ShapeOp::kList) || index < 0 || index >= std::ssize(inner)) return std::nullopt;
  if (op == ShapeOp::kItem) return inner[index];
  if (op != ShapeOp::kWith) return std::nullopt;
  std::vector<Term> items = inner;
  items[index] = operands[2];
  return ListOf(std::move(items));
}

Term Term::Make(ShapeOp op, std::vector<Term> operands) {
  if (std::optional<Term> simpler = Simplify(op, operands)) return *simpler;
  size_t size = 1;
  for (const Term& operand : operands) size += operand.node_->size;
  if (size > kMostNodes) return Obstacle{nullptr, "the arithmetic is too long"};
  return Term(Node{op, 0, std::move(operands), {}, size});
}

const Term::Obstacle* Term::FindObstacle() const {
  if (!node_->op) return &node_->obstacle;
  for (const Term& operand : node_->operands) {
    if (const Obstacle* obstacle = operand.FindObstacle()) return obstacle;
  }
  return nullptr;
}

bool Term::operator==(const Term& other) const {
  const Node& theirs = *other.node_;
  return node_ == other.node_ ||
         (node_->op && node_->op == theirs.op && node_->value == theirs.value &&
          node_->operands == theirs.operands);
}

void Term::Write(std::vector<int64_t>& words) const {
  words.push_back(static_cast<int64_t>(*node_->op));
  const bool is_leaf = node_->operands.empty();
  words.push_back(is_leaf ? node_->value : static_cast<int64_t>(2 * (node_->size - 1)));
  for (const Term& operand : node_->operands) operand.Write(words);
}

}  // namespace hotjit::compiler
