#ifndef HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_
#define HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_

#include <string>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// Those that the linker lacks, each with the user's first use of it, or its declaration.
using UndefinedSymbols = std::vector<std::pair<std::string, Place>>;

// Fills in the places that are empty, and that these units know.
void FindUsesIn(const Units& units, UndefinedSymbols& symbols);

Problem DescribeUndefinedSymbol(const std::string& symbol, const Place& use);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LINK_UNDEFINED_SYMBOLS_H_
