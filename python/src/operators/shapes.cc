#include "python/src/operators/shapes.h"

#include <hotjit/error.h>

#include <algorithm>
#include <memory_resource>

namespace hotjit::python {
namespace {

constexpr int64_t kMostRepeats = 1024;

struct ShapeValue {
  enum class Is : uint8_t { kNone, kNumber, kList };

  Is is = Is::kNone;
  int64_t number = 0;  // or the length of a list
  const ShapeValue* first = nullptr;
};

class Evaluator {
 public:
  Evaluator(const Signature& signature, Operands operands, Algebra& algebra)
      : signature_(signature), operands_(operands), algebra_(algebra) {}

  std::vector<Tensor> Run() {
    std::vector<Tensor> results;
    for (const ShapeValue& result : ItemsOf(Evaluate(signature_.shapes.words.data())))
      results.push_back(result.is == Is::kNone ? Tensor() : ToTensor(ItemsOf(result, 3)));
    return results;
  }

 private:
  using Is = ShapeValue::Is;
  using Items = std::span<const ShapeValue>;

  static ShapeValue Number(int64_t number) { return {Is::kNumber, number}; }
  ShapeValue Integer(int64_t value) const { return Number(algebra_.FromInteger(value)); }

  static ShapeValue Require(Is is, const ShapeValue& value) {
    if (value.is == is) return value;
    throw Error(Error::Kind::kValue, "they depend on an argument that is None or of another type");
  }
  static int64_t NumberOf(const ShapeValue& value) { return Require(Is::kNumber, value).number; }
  int64_t IntegerIn(const ShapeValue& value) const { return algebra_.ToInteger(NumberOf(value)); }
  static Items ItemsOf(const ShapeValue& list) {
    return {Require(Is::kList, list).first, static_cast<size_t>(list.number)};
  }
  static Items ItemsOf(const ShapeValue& list, int64_t count) {
    return ItemsOf(list.number == count ? list : ShapeValue());
  }

  template <class Make>
  ShapeValue NewList(size_t count, const Make& make) {
    auto* items = std::pmr::polymorphic_allocator<ShapeValue>(&memory_).allocate(count);
    for (size_t i = 0; i < count; ++i) items[i] = make(i);
    return {Is::kList, static_cast<int64_t>(count), items};
  }
  ShapeValue NewList(std::initializer_list<ShapeValue> items) {
    return NewList(items.size(), [&](size_t i) { return items.begin()[i]; });
  }

  ShapeValue From(DLDataType dtype) {
    return NewList({Integer(dtype.code), Integer(dtype.bits), Integer(dtype.lanes)});
  }
  ShapeValue From(DLDevice device) {
    return NewList({Integer(device.device_type), Integer(device.device_id)});
  }
  ShapeValue From(const Type& type, const Operand& operand) {
    if (operand.is_none()) return {};
    if (type.kind == Type::Kind::kOptional) return From(type.elements[0], operand);
    if (type.kind == Type::Kind::kDataType) return From(ToDType(operand));
    if (type.kind == Type::Kind::kDevice) return From(ToDevice(operand));
    if (const auto* integer = operand.As<int64_t>()) return Number(*integer);
    if (const auto* tensor = operand.As<Tensor>()) {
      const Shape shape = tensor->shape();
      return NewList({NewList(shape.size(), [&](size_t i) { return Number(shape[i]); }),
                      From(tensor->dtype()), From(tensor->device())});
    }
    const auto* items = operand.As<std::vector<Operand>>();
    if (const auto* real = operand.As<double>(); real != nullptr && std::abs(*real) < 0x1p53)
      return Integer(static_cast<int64_t>(*real));
    if (items == nullptr || type.elements.empty()) return NewList({});
    return NewList(items->size(), [&](size_t i) {
      return From(type.elements[std::min(i, type.elements.size() - 1)], (*items)[i]);
    });
  }

  // `slack` is 1 where the index may be that of the end.
  size_t IndexIn(Items items, const ShapeValue& index, int slack = 0) const {
    const int64_t given = IntegerIn(index);
    const int64_t size = std::ssize(items);
    if (given >= -size && given < size + slack) return given < 0 ? given + size : given;
    throw Error(Error::Kind::kIndex, "index " + std::to_string(given) + " is out of range for " +
                                         std::to_string(size) + " axes or items");
  }

  bool AreEqual(const ShapeValue& left, const ShapeValue& right) const {
    if (left.is != Is::kList)
      return algebra_.ToInteger(algebra_.Apply(ShapeOp::kEqual, NumberOf(left), NumberOf(right)));
    return std::ranges::equal(ItemsOf(left), ItemsOf(right),
                              [&](const auto& a, const auto& b) { return AreEqual(a, b); });
  }

  static const int64_t* After(const int64_t* node) {
    return node + 2 + (static_cast<ShapeOp>(node[0]) <= ShapeOp::kArgument ? 0 : node[1]);
  }

  ShapeValue EvaluateOnList(ShapeOp op, Items items, const int64_t* rest) {
    if (op == ShapeOp::kLength) return Integer(std::ssize(items));
    if (op == ShapeOp::kProduct) {
      int64_t product = algebra_.FromInteger(1);
      for (const ShapeValue& item : items)
        product = algebra_.Apply(ShapeOp::kMultiply, product, NumberOf(item));
      return Number(product);
    }
    const ShapeValue second = Evaluate(rest);
    if (op == ShapeOp::kItem) return items[IndexIn(items, second)];
    if (op == ShapeOp::kRepeat) {
      const int64_t count = IntegerIn(second);
      if (count < 0 || count > kMostRepeats)
        throw Error(Error::Kind::kValue, "a list of sizes has " + std::to_string(count) + " items");
      return NewList(count * items.size(), [&](size_t i) { return items[i % items.size()]; });
    }
    if (op == ShapeOp::kConcat) {
      const Items more = ItemsOf(second);
      return NewList(items.size() + more.size(), [&](size_t i) {
        return i < items.size() ? items[i] : more[i - items.size()];
      });
    }
    const ShapeValue third = Evaluate(After(rest));
    const size_t index = IndexIn(items, second, op == ShapeOp::kSlice ? 1 : 0);
    if (op == ShapeOp::kWith)
      return NewList(items.size(), [&](size_t i) { return i == index ? third : items[i]; });
    const size_t end = std::max(index, IndexIn(items, third, 1));
    return {Is::kList, static_cast<int64_t>(end - index), items.data() + index};
  }

  ShapeValue Evaluate(const int64_t* node) {
    const auto op = static_cast<ShapeOp>(node[0]);
    const int64_t* next = node + 2;
    if (op == ShapeOp::kNumber) return Integer(node[1]);
    if (op == ShapeOp::kArgument)
      return From(signature_.parameters[node[1]].type, operands_[node[1]]);
    if (op == ShapeOp::kNone) return {};
    if (op == ShapeOp::kList) {
      size_t count = 0;
      for (const int64_t* item = next; item != After(node); item = After(item)) ++count;
      return NewList(count, [&](size_t) { return Evaluate(std::exchange(next, After(next))); });
    }
    const ShapeValue first = Evaluate(next);
    next = After(next);
    if (op == ShapeOp::kIsNone) return Integer(first.is == Is::kNone ? 1 : 0);
    if (op == ShapeOp::kSelect) return Evaluate(IntegerIn(first) != 0 ? next : After(next));
    if (op == ShapeOp::kEqual) return Integer(AreEqual(first, Evaluate(next)) ? 1 : 0);
    if (op < ShapeOp::kEqual) return EvaluateOnList(op, ItemsOf(first), next);
    return Number(algebra_.Apply(op, NumberOf(first), NumberOf(Evaluate(next))));
  }

  Tensor ToTensor(Items parts) {
    std::pmr::vector<int64_t> shape(&memory_);
    for (const ShapeValue& size : ItemsOf(parts[kShapePart])) shape.push_back(NumberOf(size));
    const Items dtype = ItemsOf(parts[kDTypePart], 3);
    const Items device = ItemsOf(parts[kDevicePart], 2);
    return ViewOf(
        shape,
        {static_cast<uint8_t>(IntegerIn(dtype[0])), static_cast<uint8_t>(IntegerIn(dtype[1])),
         static_cast<uint16_t>(IntegerIn(dtype[2]))},
        {static_cast<DLDeviceType>(IntegerIn(device[0])),
         static_cast<int32_t>(IntegerIn(device[1]))});
  }

  const Signature& signature_;
  Operands operands_;
  Algebra& algebra_;
  std::array<std::byte, 2048> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
};

}  // namespace

int64_t Algebra::Apply(ShapeOp op, int64_t left, int64_t right) {
  if (const std::optional<int64_t> result = Calculate(op, left, right)) return *result;
  throw Error(Error::Kind::kValue, "their arithmetic overflows, or divides by zero");
}

std::vector<Tensor> EvaluateShapes(const Signature& signature, Operands operands,
                                   Algebra& algebra) try {
  return Evaluator(signature, operands, algebra).Run();
} catch (const Error& error) {
  throw Error(error.kind(),
              signature.name + "(): cannot work out the results' shapes: " + error.what());
}

}  // namespace hotjit::python
