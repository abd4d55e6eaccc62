#ifndef HOTJIT_JIT_COMPILER_SLICE_PREAMBLE_H_
#define HOTJIT_JIT_COMPILER_SLICE_PREAMBLE_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/slice/provisions.h"
#include "src/jit/compiler/slice/qualified_names.h"

namespace hotjit::compiler {

// The text that goes before the user's in a slice. It replaces the host headers that the device
// compiler cannot read. It holds only what the slice names, since every line costs time, and copies
// typedefs and macros from the host pass, so that both halves agree.
class Preamble {
 public:
  // Lines of the slice, and the in-memory headers that they include.
  struct Part {
    std::string text;
    std::vector<NamedText> headers;
  };
  // In the order in which they stand. All but `rest` seldom change as the user edits.
  struct Parts {
    Part start;    // with the standard library; the macros of the flags come after it
    Part package;  // the headers of a drop-in's package
    Part rest;
    std::string toolkit_includes;
    std::set<std::string> standard_headers;
    std::set<std::string> package_names;  // the identifiers in `package`
  };

  Preamble(const TranslationUnit& unit, const SliceRules& rules, Provisions& provisions);

  // Whether the device compiler is to read this system or toolkit header where the user includes
  // it.
  bool KeepsInclude(const Header& header);
  // Notes a name in the device half. Returns what to write in its place, if it must change.
  std::optional<std::string> Use(const std::string& name);
  // Where it stands decides which of the standard library's and the package's headers it needs.
  QualifiedNames& qualified_names() { return qualified_names_; }

  // To be called once, after all names. `has_library` says that the slice holds one such as
  // CUTLASS.
  Parts Finish(bool has_library);

  // How often each name stands in the device half.
  const std::map<std::string, size_t>& mentions() const { return mentions_; }
  // The toolkit's headers that the slice includes, here or in the user's text.
  std::set<std::string> ToolkitHeaders() const;

 private:
  void AddToolkitHeader(const Header& header);
  void AddMacro(const std::string& name, const std::string& defined_as);
  void AddDeclarations(const std::string& name, const std::string& space);
  void AddCopy(const clang::NamedDecl& declaration);
  void AddStandIn(const std::string& file, Part& part);
  void FindHeaders(std::set<std::string>& standard, std::set<std::string>& of_package);
  void AddPackageHeaders(const std::set<std::string>& wanted, Parts& parts);
  void AddStandardHeaders(Parts& parts);

  const TranslationUnit& unit_;
  const SliceRules& rules_;
  Provisions& provisions_;
  const Library* package_;  // of the drop-in, if this is one
  Words namespaces_;        // in which a name is looked up
  bool copies_variadic_macros_ = false;
  std::map<std::string, size_t> mentions_;
  QualifiedNames qualified_names_;
  std::set<std::string> included_by_user_;

  std::string macros_;
  std::vector<std::string> copies_;
  std::set<std::string> stand_ins_;
  std::set<std::string> added_stand_ins_;
  std::set<std::string> toolkit_headers_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_PREAMBLE_H_
