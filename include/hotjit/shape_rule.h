// How the shapes of a function's results follow from its arguments, for language bindings.
#ifndef HOTJIT_SHAPE_RULE_H_
#define HOTJIT_SHAPE_RULE_H_

#include <cstdint>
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
