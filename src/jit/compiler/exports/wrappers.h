#ifndef HOTJIT_JIT_COMPILER_EXPORTS_WRAPPERS_H_
#define HOTJIT_JIT_COMPILER_EXPORTS_WRAPPERS_H_

#include <string>
#include <vector>

#include "src/jit/compiler/exports/callees.h"
#include "src/jit/compiler/exports/export_table.h"
#include "src/jit/compiler/exports/signatures.h"
#include "src/jit/compiler/exports/wrapper_writer.h"

namespace hotjit::compiler {

// The wrappers of one translation unit, each with its row in the table.
class Wrappers {
 public:
  Wrappers(clang::CompilerInstance& compiler, const Origins& origins, CodeInjector& injector,
           CalleeCheck& callees, ExportTable& table)
      : compiler_(compiler),
        origins_(origins),
        injector_(injector),
        callees_(callees),
        table_(table) {}

  // It fills in the binding, and also adds the methods of the objects that the function hands out.
  void Add(const std::string& name, Wrapped wrapped, const Bound& bound, bool is_defined);

  // These two are for steps of the injector, one after the other.
  void WriteHelpers();
  void Write();

  // Adds to each row the shapes of its function's results. Call it once the parse has ended.
  void ReadShapes() const;

  // Source text that has another parse instantiate the templates that the wrappers have.
  std::string WriteInstantiations() const;

 private:
  void AddMethods(clang::QualType object);

  clang::CompilerInstance& compiler_;
  const Origins& origins_;
  CodeInjector& injector_;
  CalleeCheck& callees_;
  ExportTable& table_;
  std::vector<Wrapped> wrapped_;
  llvm::DenseSet<clang::QualType> wrapped_classes_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_EXPORTS_WRAPPERS_H_
