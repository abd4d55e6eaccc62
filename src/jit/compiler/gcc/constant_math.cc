#include "src/jit/compiler/gcc/constant_math.h"

#include <llvm/ADT/StringExtras.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Each also exists with an `f` and with an `l` at its end.
bool IsMathFunction(llvm::StringRef name) {
  return IsOneOf(
      name, {"acos",  "acosh",    "asin",      "asinh",   "atan",      "atan2", "atanh",  "cbrt",
             "ceil",  "copysign", "cos",       "cosh",    "erf",       "erfc",  "exp",    "exp2",
             "expm1", "fabs",     "fdim",      "floor",   "fma",       "fmax",  "fmin",   "fmod",
             "hypot", "ilogb",    "ldexp",     "llround", "log",       "log10", "log1p",  "log2",
             "logb",  "lround",   "nextafter", "pow",     "remainder", "round", "scalbn", "sin",
             "sinh",  "sqrt",     "tan",       "tanh",    "tgamma",    "trunc"});
}

bool IsInName(char letter) { return llvm::isAlnum(letter) || letter == '_' || letter == ':'; }

// A bare `log2` is often the source's own, and Clang evaluates the few that are left out here.
bool SurelyNeedsIt(llvm::StringRef name) {
  const bool is_standard = name.consume_front("std::");
  return !StartsWithAny(name, {"fabs", "fmax", "fmin", "copysign"}) &&
         ((is_standard && IsMathFunction(name)) ||
          (name.consume_back("f") && IsMathFunction(name)));
}

}  // namespace

bool HasConstantVersion(llvm::StringRef name) {
  return IsMathFunction(name) ||
         ((name.ends_with("f") || name.ends_with("l")) && IsMathFunction(name.drop_back())) ||
         IsOneOf(name, {"abs", "labs", "llabs", "strlen", "strcmp"});
}

bool SeemsToNeedConstantMath(llvm::StringRef text) {
  while (!(text = text.split("constexpr ").second).empty()) {
    llvm::StringRef rest = text.take_front(text.find_first_of(";{"));
    if (rest.find('(') < rest.find('=')) continue;  // a function, or `if constexpr`
    while (!(rest = rest.drop_until(IsInName)).empty()) {
      const llvm::StringRef name = rest.take_while(IsInName);
      rest = rest.drop_front(name.size());
      if (rest.starts_with("(") && SurelyNeedsIt(name)) return true;
    }
  }
  return false;
}

}  // namespace hotjit::compiler
