#ifndef HOTJIT_JIT_COMPILER_LAZY_USERS_H_
#define HOTJIT_JIT_COMPILER_LAZY_USERS_H_

#include <optional>
#include <set>
#include <string>

#include "src/jit/compiler/lazy/outline.h"

namespace hotjit::compiler {

// These names of variables and functions, with those of the functions that mention one, and so on.
// Nothing if a mention can be reached without a name, as one in a class, an operator or a macro
// can.
std::optional<std::set<std::string>> FindUsers(const Outline& outline,
                                               const std::vector<SlicedEntity>& entities,
                                               std::set<std::string> names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LAZY_USERS_H_
