#ifndef HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_

#include <llvm/ADT/ArrayRef.h>

#include <map>
#include <string>
#include <vector>

#include "src/jit/compiler/report.h"
#include "src/runtime/interface.h"

namespace hotjit::compiler {

// What a part exports, or a module, gathered over its translation units.
struct ExportTable {
  struct Row {
    Binding binding;
    std::string symbol;  // of the function itself
    bool is_defined = false;
    size_t order = 0;
    bool is_private = false;
    Place place = {};
  };
  // Of a function that the part does not define, and has no wrapper for.
  struct Declaration {
    std::string symbol;
    size_t defaults = 0;
  };

  // Whether the part may wrap a function that it only declares: any, or those of these names. A
  // wrapper that the module did not need could still fail to link. A template counts as declared,
  // and only the first part that has its name instantiates it.
  bool wraps_any_declaration = true;
  std::set<std::string> declarations_to_wrap;
  std::string tag;            // as in Session
  std::string dormant_error;  // as in PartPlan

  std::map<std::string, Row> rows;
  std::map<std::string, Declaration> declarations;
  std::map<std::string, std::string> unbound;
  std::set<std::string> helpers;     // as in Interface
  std::set<std::string> overloaded;  // of `unbound`
  // The functions of the user's sources, to suggest in place of an unknown name.
  std::map<std::string, Place> known;
  size_t wrapper_count = 0;
  std::map<std::string, Template> templates;
  std::map<std::string, std::map<std::string, std::string>> unbound_methods;  // as in Interface
  bool wakes_dormant_code = false;
};
HOTJIT_FIELDS(ExportTable::Row, binding, symbol, is_defined, order, is_private, place)
HOTJIT_FIELDS(ExportTable::Declaration, symbol, defaults)
HOTJIT_FIELDS(ExportTable, wraps_any_declaration, declarations_to_wrap, tag, dormant_error, rows,
              declarations, unbound, helpers, overloaded, known, wrapper_count, templates,
              unbound_methods, wakes_dormant_code)

inline constexpr const char* kDefinedTwice = "another source defines another function of this name";

inline std::string LabelOfRequest(size_t index) {
  return "functions[" + std::to_string(index) + "]";
}
inline bool HasTemplateArguments(const std::string& name) {
  return name.find('<') != std::string::npos;
}
// The name of a method's row, which no function can have.
inline std::string RowOfMethod(const std::string& owner, const std::string& name) {
  return owner + "." + name;
}
// These rows, with those of the methods of the objects that they hand out, and so on.
std::set<std::string> WithMethods(const ExportTable& table, std::set<std::string> rows);
size_t CountDefaults(const Signature& signature);

// The parts' tables as one. Throws BuildStopped if two define a function that was asked for.
ExportTable MergeExports(const Request& request, llvm::ArrayRef<const ExportTable*> parts,
                         Report& report);

// For each part, the names that it must wrap because of its declaration: that has more default
// arguments than the definition, or no part has a definition.
std::vector<std::set<std::string>> ChooseDeclarations(const Request& request,
                                                      const ExportTable& merged,
                                                      llvm::ArrayRef<const ExportTable*> parts);

// The module's bindings. Throws BuildStopped if no unit has one of the requested names.
Interface FinishExports(const Request& request, ExportTable table, Report& report);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_EXPORT_TABLE_H_
