#ifndef HOTJIT_JIT_COMPILER_SLICE_FINGERPRINT_H_
#define HOTJIT_JIT_COMPILER_SLICE_FINGERPRINT_H_

#include <string>

#include "src/jit/compiler/slice/slice.h"

namespace hotjit::compiler {

// Hashes of a slice's text. Blanking keeps lines and columns, so an edit to host code or to a
// comment changes that text, but not its tokens.
struct Fingerprint {
  // Of the tokens, and of the lines of those whose line reaches the code, as an assert's does.
  std::string code;
  // Of the tokens and all their places, which messages and line information show.
  std::string places;
};

Fingerprint FingerprintOf(const Slice& slice);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_FINGERPRINT_H_
