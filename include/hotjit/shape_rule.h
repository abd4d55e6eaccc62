// How the shapes of a function's results follow from its arguments, for language bindings.
#ifndef HOTJIT_SHAPE_RULE_H_
#define HOTJIT_SHAPE_RULE_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hotjit {

// A value is an integer, a list of values, or none. A tensor is the list of its shape, its dtype
// and its device, and those two are lists of DLPack's fields. A negative index counts from the end.
// Cache entries store these numbers: append, and never reorder.
enum class ShapeOp : uint8_t {
  kNumber,
  kArgument,
  kNone,
  kList,
  kItem,    // list, index
  kWith,    // list, index, the item to put there
  kSlice,   // list, start, end
  kConcat,  // two lists
  kRepeat,  // list, count
  kLength,
  kProduct,
  kIsNone,
  kSelect,  // a condition, and the two values to choose from
  kEqual,
  // The rest take two integers, and mean what they do in C++.
  kLess,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kRemainder,
  kMinimum,
  kMaximum,
};

// For kEqual and those after it. Nothing if it overflows, or divides by zero.
inline std::optional<int64_t> Calculate(ShapeOp op, int64_t left, int64_t right) {
  if (op == ShapeOp::kEqual) return left == right ? 1 : 0;
  if (op == ShapeOp::kLess) return left < right ? 1 : 0;
  if (op == ShapeOp::kMinimum) return std::min(left, right);
  if (op == ShapeOp::kMaximum) return std::max(left, right);
  if (op == ShapeOp::kDivide || op == ShapeOp::kRemainder) {
    if (right == 0 || (left == INT64_MIN && right == -1)) return std::nullopt;
    return op == ShapeOp::kDivide ? left / right : left % right;
  }
  int64_t result = 0;
  const bool overflows = op == ShapeOp::kAdd        ? __builtin_add_overflow(left, right, &result)
                         : op == ShapeOp::kSubtract ? __builtin_sub_overflow(left, right, &result)
                                                    : __builtin_mul_overflow(left, right, &result);
  return overflows ? std::nullopt : std::optional(result);
}

// The places of a tensor's parts.
inline constexpr int64_t kShapePart = 0;
inline constexpr int64_t kDTypePart = 1;
inline constexpr int64_t kDevicePart = 2;

struct ShapeRule {
  // An expression that gives the list of results, in which a number is a tensor with no axes. Each
  // node is a ShapeOp, then the value of a kNumber, the index of a kArgument or else the number of
  // words in its operands, and then those. Empty if the result has no tensor, or was not read.
  std::vector<int64_t> words;
  std::string obstacle;  // what kept the compiler from reading it
};

}  // namespace hotjit

#endif  // HOTJIT_SHAPE_RULE_H_
