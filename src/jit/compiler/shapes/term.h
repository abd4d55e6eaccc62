// The value of a C++ expression, in terms of a function's arguments.
#ifndef HOTJIT_JIT_COMPILER_SHAPES_TERM_H_
#define HOTJIT_JIT_COMPILER_SHAPES_TERM_H_

#include <clang/AST/Stmt.h>
#include <hotjit/shape_rule.h>

#include <memory>
#include <optional>
#include <vector>

namespace hotjit::compiler {

// Any part of one may be unknown. That does no harm unless a result depends on the part.
class Term {
 public:
  // Why a term is unknown. `where` may be null.
  struct Obstacle {
    const clang::Stmt* where;
    const char* problem;
  };

  Term(int64_t number);
  Term(Obstacle obstacle);
  // It simplifies what it can.
  static Term Make(ShapeOp op, std::vector<Term> operands = {});
  static Term Argument(size_t index);

  // The first unknown part's, or null.
  const Obstacle* FindObstacle() const;
  std::optional<int64_t> number() const;
  bool operator==(const Term& other) const;
  // As ShapeRule::words. No part may be unknown.
  void Write(std::vector<int64_t>& words) const;

 private:
  struct Node;

  explicit Term(Node node);
  bool Is(ShapeOp op) const;
  static std::optional<Term> Simplify(ShapeOp op, const std::vector<Term>& operands);

  std::shared_ptr<const Node> node_;
};

inline Term ItemOf(const Term& list, const Term& index) {
  return Term::Make(ShapeOp::kItem, {list, index});
}
inline Term LengthOf(const Term& list) { return Term::Make(ShapeOp::kLength, {list}); }
inline Term ListOf(std::vector<Term> items) { return Term::Make(ShapeOp::kList, std::move(items)); }
inline Term Select(const Term& condition, const Term& yes, const Term& no) {
  return Term::Make(ShapeOp::kSelect, {condition, yes, no});
}
inline Term Not(const Term& value) { return Term::Make(ShapeOp::kEqual, {value, 0}); }
inline Term IsPresent(const Term& value) { return Not(Term::Make(ShapeOp::kIsNone, {value})); }

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SHAPES_TERM_H_
