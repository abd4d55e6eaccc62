// What a module's functions take and return, as read from their C++ declarations.
#ifndef HOTJIT_SIGNATURE_H_
#define HOTJIT_SIGNATURE_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>
#include <hotjit/shape_rule.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hotjit {

// Where a member lies in its struct, or a base in its class.
struct Field {
  std::string name;
  int64_t bit_offset = 0;
  int64_t bit_width = 0;     // 0 unless it is a bit-field
  std::string initial = {};  // the bytes that its initialiser gives it; empty if it has none
};

// A struct or a class, as the compiler laid it out.
struct Record {
  int64_t size = 0;
  int64_t alignment = 1;
  std::vector<Field> fields = {};  // one for each of the type's elements
  // For a class of the user's. The hash tells it from another module's class of the same name.
  std::string name = {};
  std::string layout_hash = {};
};

struct Type {
  // Cache entries store these numbers: append, and never reorder.
  enum class Kind : uint8_t {
    kVoid,
    kBool,
    kInteger,  // and enums
    kReal,
    kTensor,    // hotjit::Tensor
    kDLTensor,  // DLTensor*
    kPointer,   // T*, where T has a dtype or is a `record`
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
    // These five travel as their bytes.
    kStruct,
    kLanes,          // float4, dim3 and their like
    kBlock,          // a struct whose members cannot be reached
    kSpan,           // its elements are a kPointer and, unless its `length` is fixed, a count
    kAccessor,       // its element is a kPointer, and its `length` the number of axes
    kCallback,       // std::function; its elements are the result and then the parameters
    kObject,         // C&
    kObjectPointer,  // C*
    // As a result, each has the class's bases as its elements.
    kUniqueObject,
    kSharedObject,
  };

  Kind kind = Kind::kVoid;
  DLDataType dtype = {};  // of a number, or of what a kPointer points to
  bool writable = false;  // for pointers and objects, and for a std::string as against a view
  int64_t length = 0;     // of a kArray
  std::vector<Type> elements;
  std::string spelling;
  // Of the type itself, or of what it points to. A kPointer that also takes a struct's fields has
  // that struct as its element.
  std::optional<Record> record = {};

  bool is_bytes() const { return kind >= Kind::kStruct && kind <= Kind::kAccessor; }
  bool is_container() const { return kind >= Kind::kOptional && kind <= Kind::kTuple; }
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
  std::string method_of = {};  // a Record's name. The first parameter is then the object.
  ShapeRule shapes = {};
};

// "long add(long a, long b = 1)"
HOTJIT_API std::string ToString(const Signature& signature);

}  // namespace hotjit

#endif  // HOTJIT_SIGNATURE_H_
