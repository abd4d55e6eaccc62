#ifndef HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/report.h"
#include "src/runtime/interface.h"

namespace hotjit::compiler {

// What a module exports, gathered over its translation units.
struct ExportTable {
  struct Row {
    Binding binding;
    std::string symbol;  // of the function itself
    bool is_defined = false;
    size_t order = 0;
  };

  std::map<std::string, Row> rows;
  std::map<std::string, std::string> unbound;
  std::set<std::string> helpers;  // as in Interface
  // The functions of the user's sources, to suggest in place of an unknown name.
  std::map<std::string, Place> known;
  size_t wrapper_count = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_
