// Moves values on and off the stack of a kernel that torch's shim calls.
#ifndef HOTJIT_PYTHON_OPERATORS_TORCH_STACK_H_
#define HOTJIT_PYTHON_OPERATORS_TORCH_STACK_H_

#include <string>

#include "python/src/operators/operand.h"
#include "python/src/operators/torch_shim.h"

namespace hotjit::python {

// A type of a schema is spelled in letters: T for Tensor, S for SymInt, i for int, f for float, b
// for bool, s for str, d for ScalarType and v for Device. A ? or a [ in front makes an optional or
// a list, and - is a parameter that the schema leaves out.

// A tensor that a call may write. `copy` is defined if the function got that in its place.
struct WrittenTensor {
  Tensor original;
  Tensor copy;
};

// Owns an argument that was taken off the stack.
class StackValue {
 public:
  StackValue(const char* type, Word word);
  StackValue(StackValue&& other) noexcept
      : letter_(std::exchange(other.letter_, '-')),
        word_(other.word_),
        items_(std::move(other.items_)) {}
  ~StackValue();

  // Whether TorchShim::IsPlain holds for its tensors, and its integers are known.
  bool IsPlain() const;
  // It needs the GIL.
  nb::object ToPython() const;
  // Its tensors are added to `written`, unless that is null.
  Operand ToOperand(bool keeps_strides, std::vector<WrittenTensor>* written);

 private:
  char letter_;  // - for None
  Word word_;
  std::vector<StackValue> items_;
  Tensor adopted_;  // it has taken over a tensor's handle
};

// `types` has T, ?T or [T for each. An undefined tensor is None.
void PushResults(const std::vector<std::string>& types, std::vector<Tensor> results, Word* stack);
// Likewise for what a Python kernel has returned. It needs the GIL.
void PushResults(const std::vector<std::string>& types, nb::handle returned, Word* stack);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_TORCH_STACK_H_
