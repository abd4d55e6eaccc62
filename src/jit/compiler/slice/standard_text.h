// The host's own C++ library, in a form that NVRTC and hiprtc can read. So device code gets the
// same members, answers and layouts as host code.
#ifndef HOTJIT_JIT_COMPILER_SLICE_STANDARD_TEXT_H_
#define HOTJIT_JIT_COMPILER_SLICE_STANDARD_TEXT_H_

#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

struct StandardText {
  std::string text;                   // has no macros, and includes nothing
  std::vector<std::string> builtins;  // GCC's built-ins that it calls
};

// Preprocesses the headers, or finds the result in the cache. The text is empty if they do not
// preprocess.
StandardText ReadStandardHeaders(const TranslationUnit& unit, const std::set<std::string>& names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_STANDARD_TEXT_H_
