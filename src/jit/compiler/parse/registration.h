// Clang writes the constructor that registers a unit's kernels and device variables with the
// runtime. It needs the fat binary and the entities' symbols, which the device compiler has yet to
// make. So it is pointed at symbols that the device link defines later, in an object of their own.
#ifndef HOTJIT_JIT_COMPILER_PARSE_REGISTRATION_H_
#define HOTJIT_JIT_COMPILER_PARSE_REGISTRATION_H_

#include <string>
#include <vector>

#include "src/jit/compiler/parse/translation_unit.h"

namespace hotjit::compiler {

// A kernel or a device variable that host code can reach.
struct DeviceEntity {
  const clang::ValueDecl* declaration;
  std::string clang_symbol;  // its name in device code that Clang compiles
};

// The user's static initialisers may launch kernels, so registration must come before them.
inline constexpr int kRegistrationPriority = 101;

// Changes the constructor in that way, and returns what it registers.
std::vector<DeviceEntity> DetachRegistration(TranslationUnit& unit);

// The symbols that the device link must define: the fat binary, and a C string for each entity.
std::string SymbolOfFatBinary(const TranslationUnit& unit);
std::string SymbolOfEntityName(const TranslationUnit& unit, size_t entity);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARSE_REGISTRATION_H_
