#ifndef HOTJIT_TESTS_FUZZ_FUZZING_H_
#define HOTJIT_TESTS_FUZZ_FUZZING_H_

#include <sys/mman.h>

#include <cstdlib>
#include <string>
#include <string_view>

#include "cache/files.h"

namespace hotjit::fuzz {

inline void Require(bool condition) {
  if (!condition) std::abort();
}

// Each call replaces the content of the file that the last one returned.
inline cache::InputFile AsFile(std::string_view bytes) {
  static const std::string kPath = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  cache::WriteFile(kPath, bytes);
  return std::move(*cache::InputFile::Open(kPath));
}

template <class Value>
std::string BytesOf(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace hotjit::fuzz

#endif  // HOTJIT_TESTS_FUZZ_FUZZING_H_
