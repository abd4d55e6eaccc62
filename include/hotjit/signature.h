// What a module's functions take and return, as read from their C++ declarations.
#ifndef HOTJIT_SIGNATURE_H_
#define HOTJIT_SIGNATURE_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hotjit {

struct Type {
  // Cache entries store these numbers: append, and never reorder.
  enum class Kind : uint8_t {
    kVoid,
    kBool,
    kInteger,  // and enums
    kReal,
    kTensor,    // hotjit::Tensor
    kDLTensor,  // DLTensor*
    kPointer,   // T*, where T has a dtype
    kOpaque,    // void*
    kStream,
    kCString,
    kString,  // std::string and std::string_view
    kDataType,
    kDevice,
    kOptional,
    kVector,
    kArray,
    kTuple,  // and std::pair
  };

  Kind kind = Kind::kVoid;
  DLDataType dtype = {};  // of a number, or of what a kPointer points to
  bool writable = false;  // for kPointer and kOpaque
  int64_t length = 0;     // of a kArray
  std::vector<Type> elements;
  std::string spelling;

  // The type of a container's item.
  const Type& element(size_t index) const { return elements[kind == Kind::kTuple ? index : 0]; }
};

struct Parameter {
  std::string name;  // made up, if the source gives none
  Type type;
  std::string default_value;  // as C++; empty if there is none
};

struct Signature {
  std::string name;
  bool is_kernel = false;
  Type result;
  std::vector<Parameter> parameters;
};

// "long add(long a, long b = 1)"
HOTJIT_API std::string ToString(const Signature& signature);

}  // namespace hotjit

#endif  // HOTJIT_SIGNATURE_H_
