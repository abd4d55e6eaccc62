// The checks that every language binding applies to arguments. Each throws Error with "expected
// ..., got ...", which the binding completes with BlameArgument.
#ifndef HOTJIT_ARGUMENTS_H_
#define HOTJIT_ARGUMENTS_H_

#include <hotjit/error.h>
#include <hotjit/export.h>
#include <hotjit/signature.h>

#include <cstdint>
#include <string>

namespace hotjit {

[[noreturn]] HOTJIT_API void ThrowWrongType(const Type& expected, const std::string& actual);
[[noreturn]] HOTJIT_API void ThrowOutOfRange(const Type& expected, const std::string& actual);

// Rethrows `error` with the function's and the parameter's name in front.
[[noreturn]] HOTJIT_API void BlameArgument(const Signature& signature, size_t index,
                                           const Error& error);

inline int64_t CheckedInteger(const Type& type, int64_t value) {
  const int unused_bits = 64 - type.dtype.bits;
  const bool fits = type.dtype.code == kDLInt
                        ? value >= (INT64_MIN >> unused_bits) && value <= (INT64_MAX >> unused_bits)
                        : value >= 0 && static_cast<uint64_t>(value) <= (UINT64_MAX >> unused_bits);
  if (!fits) ThrowOutOfRange(type, std::to_string(value));
  return value;
}

HOTJIT_API int64_t CheckedUnsigned(const Type& type, uint64_t value);

// Refuses a finite value that `type` would round to infinity.
HOTJIT_API double CheckedReal(const Type& type, double value);

// For a type that takes a tensor.
inline bool MayWriteTensor(const Type& type) {
  if (type.kind == Type::Kind::kDLTensor) return type.spelling.find("const") == std::string::npos;
  return type.kind == Type::Kind::kTensor || (type.is_bytes() ? type.elements[0] : type).writable;
}

// Refuses a tensor that has elements and no memory for them.
HOTJIT_API void CheckHasData(const DLTensor& tensor);

// Checks a tensor's dtype, layout and writability against a kPointer or kOpaque parameter, and
// returns the address to pass.
HOTJIT_API void* CheckedPointer(const Type& type, const DLTensor& tensor, bool read_only);

// Likewise for a kSpan or a kAccessor, whose bytes it fills in.
HOTJIT_API void StoreView(const Type& type, const DLTensor& tensor, bool read_only, char* bytes);

}  // namespace hotjit

#endif  // HOTJIT_ARGUMENTS_H_
