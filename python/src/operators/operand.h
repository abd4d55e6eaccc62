// An operator's arguments, in one form whichever library they came from.
#ifndef HOTJIT_PYTHON_OPERATORS_OPERAND_H_
#define HOTJIT_PYTHON_OPERATORS_OPERAND_H_

#include <hotjit/call.h>

#include <span>
#include <string>
#include <variant>
#include <vector>

namespace hotjit::python {

// An integer is a uint64_t only if it is too large for an int64_t.
struct Operand : std::variant<std::monostate, int64_t, uint64_t, double, std::string, DLDataType,
                              DLDevice, Tensor, std::vector<Operand>> {
  using variant::variant;

  bool is_none() const { return index() == 0; }
  template <class T>
  const T* As() const {
    return std::get_if<T>(this);
  }
};

// There is one for each of the function's parameters, and any after those are ignored.
using Operands = std::span<const Operand>;

template <class Visit>
void ForEachTensor(const Operand& operand, const Visit& visit) {
  if (const auto* tensor = operand.As<Tensor>()) visit(*tensor);
  if (const auto* items = operand.As<std::vector<Operand>>()) {
    for (const Operand& item : *items) ForEachTensor(item, visit);
  }
}

// Converts and checks them. None stands for a parameter's default, and leaves a stream to be set.
HotjitValue* PackOperands(Call& call, Operands operands);

// These also take a name. They throw Error for anything else.
DLDataType ToDType(const Operand& operand);
DLDevice ToDevice(const Operand& operand);

// For a contiguous tensor.
inline size_t BytesOf(const Tensor& tensor) {
  return (tensor.numel() * tensor.dtype().bits * tensor.dtype().lanes + 7) / 8;
}
bool Overlap(const Tensor& a, const Tensor& b);
// A contiguous tensor. With no `data`, it only describes one.
Tensor ViewOf(Shape shape, DLDataType dtype, DLDevice device, void* data = nullptr);

}  // namespace hotjit::python

#endif  // HOTJIT_PYTHON_OPERATORS_OPERAND_H_
