#include "python/src/operators/operand.h"

#include <hotjit/arguments.h>
#include <hotjit/fields.h>
#include <hotjit/function.h>

#include <cmath>

namespace hotjit::python {
namespace {

using Kind = Type::Kind;

// From here on, a double may be an integer that was rounded.
constexpr double kFirstInexact = 0x1p53;

[[noreturn]] void RefuseOperand(const Type& type, const Operand& operand) {
  static constexpr const char* kNames[] = {"None",     "an integer", "an integer",
                                           "a float",  "a string",   "a dtype",
                                           "a device", "a tensor",   "a list"};
  ThrowWrongType(type, kNames[operand.index()]);
}

template <class T>
const T& Expect(const Type& type, const Operand& operand) {
  if (operand.As<T>() == nullptr) RefuseOperand(type, operand);
  return *operand.As<T>();
}

// A template's `T` comes from torch as a float, whatever type T turns out to be.
int64_t IntegerOf(const Type& type, const Operand& operand) {
  if (const auto* large = operand.As<uint64_t>()) return CheckedUnsigned(type, *large);
  const auto* real = operand.As<double>();
  if (real == nullptr) return CheckedInteger(type, Expect<int64_t>(type, operand));
  if (std::trunc(*real) != *real) RefuseOperand(type, operand);
  if (std::abs(*real) >= kFirstInexact)
    throw Error(Error::Kind::kOverflow, "expected a value below 2**53, which a float can carry");
  return CheckedInteger(type, static_cast<int64_t>(*real));
}

double RealOf(const Type& type, const Operand& operand) {
  if (const auto* integer = operand.As<int64_t>()) return static_cast<double>(*integer);
  if (const auto* large = operand.As<uint64_t>()) return static_cast<double>(*large);
  return Expect<double>(type, operand);
}

void PackTensor(Call& call, const Type& type, const Tensor& tensor, HotjitValue& slot) {
  const DLTensor& view = tensor.object()->view;
  if (view.data == nullptr) CheckHasData(view);
  if (call.target().is_host_only && GpuTypeOf(view.device)) {
    throw Error(Error::Kind::kValue,
                "expected a tensor on the CPU, since the module has no GPU "
                "code, got one on " +
                    ToString(view.device));
  }
  call.SeeTensor(view.device);
  if (type.kind == Kind::kTensor || type.kind == Kind::kDLTensor) {
    slot.pointer = tensor.object();
  } else if (type.is_bytes()) {
    slot.pointer = call.NewBytes(type.record->size, type.record->alignment);
    StoreView(type, view, false, static_cast<char*>(slot.pointer));
  } else {
    slot.pointer = CheckedPointer(type, view, false);
  }
}

void PackOperand(Call& call, const Type& type, const Operand& operand, HotjitValue& slot);

void PackList(Call& call, const Type& type, const std::vector<Operand>& items, HotjitValue& slot) {
  const int64_t size = std::ssize(items);
  const int64_t expected = type.kind == Kind::kArray ? type.length : std::ssize(type.elements);
  if (type.kind != Kind::kVector && size != expected) {
    throw Error(Error::Kind::kValue,
                "expected " + std::to_string(expected) + " items, got " + std::to_string(size));
  }
  HotjitValue* values = HotjitStoreList(call.handle(), &slot, size);
  for (int64_t i = 0; i < size; ++i) {
    try {
      PackOperand(call, type.element(i), items[i], values[i]);
    } catch (const Error& error) {
      throw Error(error.kind(), "item " + std::to_string(i) + ": " + error.what());
    }
  }
  if (type.kind != Kind::kLanes) return;
  char* bytes = call.NewBytes(type.record->size, type.record->alignment);
  for (int64_t i = 0; i < size; ++i)
    StoreField(type.elements[i], type.record->fields[i], values[i], bytes);
  slot = {{.pointer = bytes}, 0};
}

void PackOperand(Call& call, const Type& type, const Operand& operand, HotjitValue& slot) {
  switch (type.kind) {
    case Kind::kBool:
      slot.integer = RealOf(type, operand) != 0 ? 1 : 0;
      return;
    case Kind::kInteger:
      slot.integer = IntegerOf(type, operand);
      return;
    case Kind::kReal:
      slot.real = CheckedReal(type, RealOf(type, operand));
      return;
    case Kind::kPointer:
    case Kind::kOpaque:
      if (operand.is_none()) return;
      [[fallthrough]];
    case Kind::kTensor:
    case Kind::kDLTensor:
    case Kind::kSpan:
    case Kind::kAccessor:
      return PackTensor(call, type, Expect<Tensor>(type, operand), slot);
    case Kind::kCString:
      if (operand.is_none()) return;
      if (Expect<std::string>(type, operand).find('\0') != std::string::npos)
        ThrowWrongType(type, "one with a NUL in it, which would cut it short");
      [[fallthrough]];
    case Kind::kString:
      slot.pointer = const_cast<char*>(Expect<std::string>(type, operand).c_str());
      slot.size = std::ssize(*operand.As<std::string>());
      return;
    case Kind::kDataType:
      slot.dtype = ToDType(operand);
      return;
    case Kind::kDevice:
      slot.device = ToDevice(operand);
      return;
    case Kind::kOptional:
      if (operand.is_none()) return;
      return PackOperand(call, type.elements[0], operand,
                         *HotjitStoreList(call.handle(), &slot, 1));
    case Kind::kVector:
    case Kind::kArray:
    case Kind::kTuple:
    case Kind::kLanes:
      return PackList(call, type, Expect<std::vector<Operand>>(type, operand), slot);
    default:
      RefuseOperand(type, operand);
  }
}

}  // namespace

HotjitValue* PackOperands(Call& call, Operands operands) {
  const Signature& signature = call.target().signature;
  HotjitValue* values = call.NewValues(signature.parameters.size());
  for (size_t i = 0; i < signature.parameters.size(); ++i) {
    const auto& [name, type, default_value] = signature.parameters[i];
    if (type.kind == Kind::kStream) continue;
    if (operands[i].is_none() && !default_value.empty() && type.kind != Kind::kOptional) {
      values[i].size = HOTJIT_OMITTED;
      continue;
    }
    try {
      PackOperand(call, type, operands[i], values[i]);
    } catch (const Error& error) {
      BlameArgument(signature, i, error);
    }
  }
  return values;
}

DLDataType ToDType(const Operand& operand) {
  if (const auto* name = operand.As<std::string>()) return ParseDType(*name);
  static const Type& kType = *new Type(detail::Describe<DLDataType>());
  return Expect<DLDataType>(kType, operand);
}

DLDevice ToDevice(const Operand& operand) {
  if (const auto* name = operand.As<std::string>()) return ParseDevice(*name);
  static const Type& kType = *new Type(detail::Describe<DLDevice>());
  return Expect<DLDevice>(kType, operand);
}

bool Overlap(const Tensor& a, const Tensor& b) {
  const auto first = reinterpret_cast<uintptr_t>(a.data_ptr());
  const auto second = reinterpret_cast<uintptr_t>(b.data_ptr());
  return first < second + BytesOf(b) && second < first + BytesOf(a);
}

Tensor ViewOf(Shape shape, DLDataType dtype, DLDevice device, void* data) {
  return Tensor::View({data, device, static_cast<int32_t>(shape.size()), dtype,
                       const_cast<int64_t*>(shape.begin()), nullptr, 0});
}

}  // namespace hotjit::python
