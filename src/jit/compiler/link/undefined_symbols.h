#ifndef HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_
#define HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_

#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// An error for a symbol that the linker lacks, at the user's first use of it, or its declaration.
Problem DescribeUndefinedSymbol(const std::string& symbol, const Units& units);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_
