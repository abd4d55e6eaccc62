// Where a slice's functions are, read from its tokens alone. That covers every branch of an #if,
// which no parse does.
#ifndef HOTJIT_JIT_COMPILER_LAZY_OUTLINE_H_
#define HOTJIT_JIT_COMPILER_LAZY_OUTLINE_H_

#include <optional>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

// A declaration outside of any class or function. Its numbers are indices of tokens.
struct Outlined {
  size_t begin = 0;
  size_t end = 0;  // past its last
  // For a function that only a mention of its name can reach.
  std::optional<size_t> name = {};
  std::optional<size_t> body = {};  // its first brace
};

struct OutlinedFile {
  std::vector<RawToken> tokens;
  bool is_library = false;             // a precompiled header holds it
  std::vector<Outlined> declarations;  // none for a library's, or if its braces do not match
};

// The main text, and then the headers in their order.
using Outline = std::vector<OutlinedFile>;

Outline OutlineOf(const Slice& slice);

// The name of the directive that a token is in, or "".
std::string_view DirectiveAt(const std::vector<RawToken>& tokens, size_t index);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LAZY_OUTLINE_H_
