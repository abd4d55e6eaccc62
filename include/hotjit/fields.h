// Moves single values in and out of a struct's bytes, for language bindings.
#ifndef HOTJIT_FIELDS_H_
#define HOTJIT_FIELDS_H_

#include <hotjit/abi.h>
#include <hotjit/export.h>
#include <hotjit/signature.h>

namespace hotjit {

// The bytes that a member of this type takes up.
HOTJIT_API int64_t SizeOf(const Type& type);

// These are for a member that fits one HotjitValue: a number, a pointer, a dtype or a device.
// `bytes` is where the struct starts. StoreField throws Error for a value that a bit-field cannot
// hold.
HOTJIT_API void StoreField(const Type& type, const Field& field, const HotjitValue& value,
                           char* bytes);
HOTJIT_API HotjitValue LoadField(const Type& type, const Field& field, const char* bytes);

}  // namespace hotjit

#endif  // HOTJIT_FIELDS_H_
