#include <hotjit/error.h>
#include <hotjit/fields.h>

#include <bit>
#include <cstring>

#include "src/runtime/small_floats.h"

namespace hotjit {
namespace {

using Kind = Type::Kind;

int64_t WidthOf(const Type& type, const Field& field) {
  return field.bit_width != 0 ? field.bit_width : SizeOf(type) * 8;
}

// The value of the lowest `width` bits.
int64_t Extend(const Type& type, uint64_t bits, int64_t width) {
  bits <<= 64 - width;
  return type.dtype.code == kDLInt ? static_cast<int64_t>(bits) >> (64 - width)
                                   : static_cast<int64_t>(bits >> (64 - width));
}

uint64_t BitsOfReal(DLDataType dtype, double value) {
  if (dtype.bits == 64) return std::bit_cast<uint64_t>(value);
  if (dtype.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return Encode(*SmallFormatOf(dtype), value);
}

}  // namespace

int64_t SizeOf(const Type& type) {
  if (type.is_bytes()) return type.record->size;
  switch (type.kind) {
    case Kind::kBool:
    case Kind::kInteger:
    case Kind::kReal:
      return type.dtype.bits / 8;
    case Kind::kDataType:
      return sizeof(DLDataType);
    case Kind::kDevice:
      return sizeof(DLDevice);
    case Kind::kArray:
      return type.length * SizeOf(type.elements[0]);
    default:
      return sizeof(void*);
  }
}

// Both rely on a little-endian host, where a narrow member is the front of HotjitValue's union.

void StoreField(const Type& type, const Field& field, const HotjitValue& value, char* bytes) {
  const uint64_t bits =
      type.kind == Kind::kReal ? BitsOfReal(type.dtype, value.real) : value.integer;
  if (field.bit_width == 0) {
    std::memcpy(bytes + field.bit_offset / 8, &bits, SizeOf(type));
    return;
  }
  if (Extend(type, bits, field.bit_width) != value.integer) {
    throw Error(Error::Kind::kOverflow, "expected a value that fits " +
                                            std::to_string(field.bit_width) + " bits, got " +
                                            std::to_string(value.integer));
  }
  for (int64_t i = 0; i < field.bit_width; ++i) {
    const int64_t at = field.bit_offset + i;
    bytes[at / 8] = static_cast<char>((bytes[at / 8] & ~(1 << at % 8)) | (bits >> i & 1) << at % 8);
  }
}

HotjitValue LoadField(const Type& type, const Field& field, const char* bytes) {
  HotjitValue value{};
  if (type.kind == Kind::kReal) {
    value.real = LoadReal(type.dtype, bytes + field.bit_offset / 8);
    return value;
  }
  uint64_t bits = 0;
  if (field.bit_width == 0) std::memcpy(&bits, bytes + field.bit_offset / 8, SizeOf(type));
  for (int64_t i = 0; i < field.bit_width; ++i) {
    const int64_t at = field.bit_offset + i;
    bits |= static_cast<uint64_t>(bytes[at / 8] >> at % 8 & 1) << i;
  }
  value.integer = type.kind == Kind::kInteger ? Extend(type, bits, WidthOf(type, field))
                                              : static_cast<int64_t>(bits);
  return value;
}

}  // namespace hotjit
