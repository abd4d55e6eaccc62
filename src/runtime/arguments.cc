#include <hotjit/arguments.h>
#include <hotjit/fields.h>
#include <hotjit/tensor.h>

#include <cmath>
#include <cstring>
#include <sstream>

#include "src/runtime/layout.h"

namespace hotjit {
namespace {

using Kind = Type::Kind;

// A struct of the user's may come as the bytes that it is made of.
bool TakesRawBytes(const Type& pointer) { return pointer.record && !pointer.record->name.empty(); }

std::string Expectation(const Type& type) {
  switch (type.kind) {
    case Kind::kVoid:
      return "nothing";
    case Kind::kBool:
      return "a bool";
    case Kind::kInteger:
      return "an integer";
    case Kind::kReal:
      return "a real number";
    case Kind::kTensor:
    case Kind::kDLTensor:
      return "a tensor";
    case Kind::kPointer:
      return "a tensor of " + ToString(type.dtype) +
             (TakesRawBytes(type) && type.dtype != DTypeOf<uint8_t>() ? " or uint8" : "");
    case Kind::kOpaque:
      return "a tensor, an address or a stream";
    case Kind::kStream:
      return "a stream";
    case Kind::kCString:
    case Kind::kString:
      return "a string";
    case Kind::kDataType:
      return "a dtype";
    case Kind::kDevice:
      return "a device";
    case Kind::kOptional:
      return Expectation(type.elements[0]) + " or None";
    case Kind::kVector:
      return "a list or a tuple";
    case Kind::kArray:
      return "a list or a tuple of " + std::to_string(type.length);
    case Kind::kTuple:
      return "a list or a tuple of " + std::to_string(type.elements.size());
    case Kind::kStruct:
      return "a dict, a tuple or a dataclass";
    case Kind::kLanes:
      return "a tuple of " + std::to_string(type.elements.size());
    case Kind::kBlock:
      return "a bytes-like object of " + std::to_string(type.record->size) + " bytes";
    case Kind::kSpan:
    case Kind::kAccessor:
      return Expectation(type.elements[0]);
    case Kind::kCallback:
      return "a callable";
    case Kind::kObject:
    case Kind::kObjectPointer:
    case Kind::kUniqueObject:
    case Kind::kSharedObject:
      return "a " + type.record->name + " that a function has returned in a smart pointer";
  }
  return type.spelling;
}

std::string Listed(const int64_t* values, int32_t count) {
  return ToString(Shape(values, static_cast<size_t>(count)));
}

// All but the layout. An untyped pointer has no elements to check.
[[gnu::always_inline]] inline void* CheckedElements(const Type& type, const DLTensor& tensor,
                                                    bool read_only) {
  void* data = FirstElement(tensor);
  if (type.kind == Kind::kPointer) {
    if (tensor.dtype != type.dtype && !(TakesRawBytes(type) && tensor.dtype == DTypeOf<uint8_t>()))
      ThrowWrongType(type, "one of " + ToString(tensor.dtype));
    const uintptr_t alignment = type.record
                                    ? type.record->alignment
                                    : type.dtype.bits / (type.dtype.code == kDLComplex ? 16 : 8);
    if ((reinterpret_cast<uintptr_t>(data) & (alignment - 1)) != 0 && CountElements(tensor) != 0) {
      throw Error(Error::Kind::kValue, "expected data aligned to " + std::to_string(alignment) +
                                           " bytes, got a misaligned tensor");
    }
  }
  if (type.writable && read_only) {
    throw Error(Error::Kind::kValue, "expected a writable tensor, got a read-only one");
  }
  return data;
}

// How many of a pointer's structs or vectors the tensor holds.
int64_t CountRecords(const Type& pointer, const DLTensor& tensor) {
  const int64_t each = pointer.record->size / ElementSize(tensor.dtype);
  const int64_t count = CountElements(tensor);
  if (count % each == 0) return count / each;
  throw Error(Error::Kind::kValue, "expected a tensor whose size is a multiple of " +
                                       std::to_string(each) + ", got one of size " +
                                       std::to_string(count));
}

void StoreSpan(const Type& type, const DLTensor& tensor, bool read_only, char* bytes) {
  const Type& pointer = type.elements[0];
  HotjitValue value{};
  value.pointer = CheckedPointer(pointer, tensor, read_only);
  StoreField(pointer, type.record->fields[0], value, bytes);
  value.integer = pointer.record ? CountRecords(pointer, tensor) : CountElements(tensor);
  if (type.length < 0) return StoreField(type.elements[1], type.record->fields[1], value, bytes);
  if (value.integer == type.length) return;
  throw Error(Error::Kind::kValue, "expected " + std::to_string(type.length) + " elements, got " +
                                       std::to_string(value.integer));
}

void StoreAccessor(const Type& type, const DLTensor& tensor, bool read_only, char* bytes) {
  const void* data = CheckedElements(type.elements[0], tensor, read_only);
  if (tensor.ndim != type.length) {
    throw Error(Error::Kind::kValue, "expected a tensor of rank " + std::to_string(type.length) +
                                         ", got one with shape " +
                                         Listed(tensor.shape, tensor.ndim));
  }
  std::memcpy(bytes, static_cast<const void*>(&data), sizeof data);
  char* sizes = bytes + sizeof data;
  std::memcpy(sizes, tensor.shape, tensor.ndim * sizeof(int64_t));
  int64_t compact_stride = 1;
  for (int32_t axis = tensor.ndim - 1; axis >= 0; --axis) {
    const int64_t stride = tensor.strides == nullptr ? compact_stride : tensor.strides[axis];
    std::memcpy(sizes + (tensor.ndim + axis) * sizeof stride, &stride, sizeof stride);
    compact_stride *= tensor.shape[axis];
  }
}

// The least magnitude that rounds to infinity.
double OverflowThreshold(DLDataType dtype) {
  if (dtype.bits == 64) return INFINITY;
  if (dtype.bits == 32) return 0x1.ffffffp127;
  return dtype.code == kDLBfloat ? 0x1.ffp127 : 0x1.ffep15;
}

}  // namespace

void ThrowWrongType(const Type& expected, const std::string& actual) {
  throw Error(Error::Kind::kType, "expected " + Expectation(expected) + ", got " + actual);
}

void ThrowOutOfRange(const Type& expected, const std::string& actual) {
  throw Error(Error::Kind::kOverflow,
              "expected a value in the range of " + ToString(expected.dtype) + ", got " + actual);
}

void BlameArgument(const Signature& signature, size_t index, const Error& error) {
  const Parameter& parameter = signature.parameters[index];
  throw Error(error.kind(), signature.name + "(): argument '" + parameter.name + "' (" +
                                parameter.type.spelling + "): " + error.what());
}

int64_t CheckedUnsigned(const Type& type, uint64_t value) {
  if (value <= INT64_MAX) return CheckedInteger(type, static_cast<int64_t>(value));
  if (type.dtype != DTypeOf<uint64_t>()) ThrowOutOfRange(type, std::to_string(value));
  return static_cast<int64_t>(value);
}

double CheckedReal(const Type& type, double value) {
  if (std::isfinite(value) && std::abs(value) >= OverflowThreshold(type.dtype)) {
    std::ostringstream text;
    text << value;
    ThrowOutOfRange(type, text.str());
  }
  return value;
}

void CheckHasData(const DLTensor& tensor) {
  if (tensor.data != nullptr || CountElements(tensor) == 0) return;
  throw Error(Error::Kind::kValue,
              "expected a tensor with storage, got one with elements and no data");
}

void* CheckedPointer(const Type& type, const DLTensor& tensor, bool read_only) {
  void* data = CheckedElements(type, tensor, read_only);
  if (!IsContiguous(tensor)) {
    throw Error(Error::Kind::kValue, "expected a contiguous tensor, got one with shape " +
                                         Listed(tensor.shape, tensor.ndim) + " and strides " +
                                         Listed(tensor.strides, tensor.ndim));
  }
  if (type.record) CountRecords(type, tensor);
  return data;
}

void StoreView(const Type& type, const DLTensor& tensor, bool read_only, char* bytes) {
  (type.kind == Kind::kSpan ? StoreSpan : StoreAccessor)(type, tensor, read_only, bytes);
}

std::string ToString(const Signature& signature) {
  std::string text = signature.is_kernel ? "__global__ " : "";
  text += signature.result.spelling + " " + signature.name + "(";
  for (const Parameter& parameter : signature.parameters) {
    if (&parameter != signature.parameters.data()) text += ", ";
    text += parameter.type.spelling;
    if (!text.ends_with('*') && !text.ends_with('&')) text += " ";
    text += parameter.name;
    if (!parameter.default_value.empty()) text += " = " + parameter.default_value;
  }
  return text + ")";
}

}  // namespace hotjit
