// Works out a function's ShapeRule for one call.
#ifndef HOTJIT_PYTHON_OPERATORS_SHAPES_H_
#define HOTJIT_PYTHON_OPERATORS_SHAPES_H_

#include "python/src/operators/operand.h"

namespace hotjit::python {

// The arithmetic of sizes. This class has plain integers. Another may have a library's symbols, and
// then each size and each integer operand is a handle that it has given out.
class Algebra {
 public:
  virtual ~Algebra() = default;
  virtual int64_t FromInteger(int64_t value) { return value; }
  virtual int64_t ToInteger(int64_t number) { return number; }
  // `op` is kEqual or a later one.
  virtual int64_t Apply(ShapeOp op, int64_t left, int64_t right);
};

// Each result as a tensor with no data, or an undefined one for none. `signature` must have a rule.
std::vector<Tensor> EvaluateShapes(const Signature& signature, Operands operands, Algebra& algebra);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_SHAPES_H_
