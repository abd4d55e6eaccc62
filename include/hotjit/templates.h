// A module's function templates, as a language binding must know them to name an instantiation.
#ifndef HOTJIT_TEMPLATES_H_
#define HOTJIT_TEMPLATES_H_

#include <hotjit/dtype.h>
#include <hotjit/export.h>
#include <hotjit/signature.h>

#include <cstdint>
#include <string>
#include <vector>

namespace hotjit {

struct TemplateParameter {
  std::string name;  // empty if it has none
  bool is_type = false;
  bool is_pack = false;
  bool has_default = false;
  // As C++ at global scope, where it may name earlier parameters. Empty if it cannot be written so.
  std::string default_value;
  std::string value_type;   // empty for a type, and if it depends on another parameter
  bool needs_cast = false;  // a literal does not convert to that type by itself
};

// A step into an argument: to a struct's field, or with no name, to an item of a list.
struct Step {
  std::string name;
  int64_t index = 0;
};

// Where a call's arguments show the value of a template parameter.
struct Deduction {
  // Cache entries store these numbers.
  enum class From : uint8_t { kDType, kRank, kNumber };

  From from = From::kDType;
  size_t parameter = 0;
  size_t argument = 0;
  std::vector<Step> path;
};

struct Template {
  std::string name;
  // If not, only its instantiations can be asked for, and only `name`, `unit` and `language` are
  // set.
  bool is_exported = false;
  bool is_defined = false;
  std::string unit;      // the name of its source
  std::string language;  // "c++", "cuda" or "hip"
  bool is_kernel = false;
  std::string place;  // "file:line"
  std::string declaration;
  std::vector<TemplateParameter> parameters;
  // Their types, and the result's, have no dtype, length or record. A template parameter counts as
  // a kReal, `auto` as a kTensor, and a class of the user's or a pack as a kBlock.
  std::vector<Parameter> arguments;
  std::vector<Deduction> deductions;
  Type result = {};
};

// The C++ type of a tensor's elements in that language, such as "__half". Empty if it has none.
HOTJIT_API std::string SpellElementType(DLDataType dtype, const std::string& language);

}  // namespace hotjit

#endif  // HOTJIT_TEMPLATES_H_
