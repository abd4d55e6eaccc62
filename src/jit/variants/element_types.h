#ifndef HOTJIT_JIT_VARIANTS_ELEMENT_TYPES_H_
#define HOTJIT_JIT_VARIANTS_ELEMENT_TYPES_H_

#include <dlpack/dlpack.h>

#include <string>
#include <vector>

namespace hotjit {

// The C++ type that a template gets for a dtype.
struct ElementType {
  DLDataType dtype;
  const char* spelling;
  const char* header = nullptr;  // null if every source has the type
  const char* alias = nullptr;   // another name that the header gives it
};

// `language` is as in Template.
std::vector<ElementType> ElementTypesOf(const std::string& language);

}  // namespace hotjit

#endif  // HOTJIT_JIT_VARIANTS_ELEMENT_TYPES_H_
