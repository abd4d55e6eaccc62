#include <hotjit/arguments.h>

#include <cmath>
#include <sstream>

#include "src/runtime/layout.h"

namespace hotjit {
namespace {

using Kind = Type::Kind;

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
      return "a tensor of " + ToString(type.dtype);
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
  }
  return type.spelling;
}

std::string Listed(const int64_t* values, int32_t count) {
  std::string text = "(";
  for (int32_t i = 0; i < count; ++i) text += (i == 0 ? "" : ", ") + std::to_string(values[i]);
  return text + ")";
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
  void* data = FirstElement(tensor);
  if (type.kind == Kind::kPointer) {
    if (tensor.dtype != type.dtype) ThrowWrongType(type, "one of " + ToString(tensor.dtype));
    const uintptr_t alignment = type.dtype.bits / (type.dtype.code == kDLComplex ? 16 : 8);
    if ((reinterpret_cast<uintptr_t>(data) & (alignment - 1)) != 0 && CountElements(tensor) != 0) {
      throw Error(Error::Kind::kValue, "expected data aligned to " + std::to_string(alignment) +
                                           " bytes, got a misaligned tensor");
    }
  }
  if (!IsContiguous(tensor)) {
    throw Error(Error::Kind::kValue, "expected a contiguous tensor, got one with shape " +
                                         Listed(tensor.shape, tensor.ndim) + " and strides " +
                                         Listed(tensor.strides, tensor.ndim));
  }
  if (type.writable && read_only) {
    throw Error(Error::Kind::kValue, "expected a writable tensor, got a read-only one");
  }
  return data;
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
