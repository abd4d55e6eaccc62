#include "python/src/operators/target_memo.h"

#include <nanobind/stl/vector.h>

namespace hotjit::python {
namespace {

constexpr size_t kMostTargets = 4096;

template <class T>
void AddToKey(std::string& key, const T* values, size_t count) {
  key.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <class T>
void AddToKey(std::string& key, const T& value) {
  AddToKey(key, &value, 1);
}

void AddOperand(std::string& key, const Operand& operand, bool is_read) {
  key += static_cast<char>(operand.index());
  std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, Tensor>) {
          AddToKey(key, value->dtype);
          AddToKey(key, value->device);
          AddToKey(key, value->ndim);
          if (is_read) AddToKey(key, value->shape, value->ndim);
          if (is_read) AddToKey(key, value->strides, value->ndim);
        } else if constexpr (std::is_same_v<T, std::vector<Operand>>) {
          AddToKey(key, value.size());
          for (const Operand& item : value) AddOperand(key, item, is_read);
        } else if constexpr (std::is_same_v<T, std::string>) {
          if (is_read) AddToKey(key, value.size());
          if (is_read) key += value;
        } else if constexpr (!std::is_empty_v<T>) {
          if (is_read) AddToKey(key, value);
        }
      },
      static_cast<const Operand::variant&>(operand));
}

}  // namespace

std::string TargetMemo::KeyOf(Operands operands) const {
  std::string key;
  key.reserve(64 * operands.size());
  for (size_t i = 0; i < operands.size(); ++i)
    AddOperand(key, operands[i], i < is_read_.size() && is_read_[i]);
  return key;
}

std::shared_ptr<const Target> TargetMemo::Find(Operands operands) {
  const std::lock_guard lock(mutex_);
  const auto found = targets_.find(KeyOf(operands));
  return found == targets_.end() ? nullptr : found->second;
}

std::shared_ptr<const Target> TargetMemo::Keep(Operands operands, nb::handle settled) {
  auto target = std::make_shared<const Target>(nb::cast<const Target&>(settled[0]));
  if (settled[1].is_none()) return target;
  const auto read = nb::cast<std::vector<size_t>>(settled[1]);
  const std::lock_guard lock(mutex_);
  is_read_.resize(operands.size());
  for (const size_t index : read) {
    if (!is_read_.at(index)) targets_.clear();
    is_read_[index] = true;
  }
  if (targets_.size() == kMostTargets) targets_.clear();
  return targets_[KeyOf(operands)] = std::move(target);
}

}  // namespace hotjit::python
