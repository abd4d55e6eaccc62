#ifndef HOTJIT_JIT_COMPILER_GPU_DEVICE_SOURCE_H_
#define HOTJIT_JIT_COMPILER_GPU_DEVICE_SOURCE_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/report.h"
#include "src/jit/request/request.h"

namespace hotjit::compiler {

class Registration;
class TranslationUnit;

// A kernel or variable that the host registers.
struct SlicedEntity {
  std::string address;  // an expression
  std::string clang_symbol;
  bool is_kernel = false;
  bool is_managed = false;
};

// A source with its host code and host headers blanked, so that lines and columns stay.
struct DeviceSource {
  std::string main;
  // The user's headers and ours. They are handed over from memory because neither NVRTC nor hiprtc
  // says what it has read, and so that both halves see the same text.
  std::vector<NamedText> headers;
  // What the user wrote, by the name that diagnostics use.
  std::map<std::string, std::string> originals;
  // The paths of the headers that are a library's, and were written with NVRTC in mind.
  std::set<std::string> knowing_nvrtc;
  std::vector<SlicedEntity> entities;
  // Names that nvcc or hipcc would let device code use, and that the slice has no declaration for.
  std::set<std::string> withheld;
  // Whether it might use more than the language and its math: a toolkit header, or a runtime name.
  bool may_use_runtime = true;
  // Set if the slice might compile and still not mean what the source does.
  std::optional<Problem> obstacle;
};

DeviceSource SliceForDevice(const TranslationUnit& unit, const Registration& registration);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_GPU_DEVICE_SOURCE_H_
