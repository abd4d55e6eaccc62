#ifndef HOTJIT_JIT_COMPILER_SLICE_PROVISIONS_H_
#define HOTJIT_JIT_COMPILER_SLICE_PROVISIONS_H_

#include <clang/AST/Decl.h>

#include <map>
#include <set>
#include <string>

#include "src/jit/compiler/slice/stand_ins.h"
#include "src/jit/compiler/slice/standard_headers.h"

namespace hotjit::compiler {

// Says how a slice can get a declaration of a system or toolkit header, if it can.
class Provisions {
 public:
  enum class Way : uint8_t {
    kNone,
    kToolkit,         // the device compiler has it built in, or reads the toolkit's header
    kCopy,            // see copies.h
    kStandIn,         // see stand_ins.h
    kStandardHeader,  // see standard_text.h
    kLibraryHeader,   // see library_headers.h
  };

  Provisions(const TranslationUnit& unit, const SliceRules& rules);

  Way WayOf(const clang::NamedDecl& declaration);
  bool Has(const clang::NamedDecl& declaration) { return WayOf(declaration) != Way::kNone; }
  // Whether it needs a header that is slow to read.
  bool IsCostly(const clang::Decl& declaration);
  // A host function of the C library can be declared, though device code cannot call it.
  bool IsPlainHostFunction(const clang::NamedDecl& declaration) const;

  const StandIn* StandInFor(const std::string& name) const;
  // The name to include, for kStandardHeader and kLibraryHeader.
  std::string HeaderFor(const clang::NamedDecl& declaration);
  // For what a declaration that stays in the slice uses, which its tokens alone may not show.
  void NoteUse(const clang::Decl& declaration);
  const std::set<std::string>& used_standard_headers() const { return used_standard_headers_; }
  // Those that it has been asked about and has promised.
  const std::vector<const clang::NamespaceDecl*>& namespaces() const { return namespaces_; }

 private:
  HeaderUse UseOf(const clang::Decl& declaration) const;
  bool IsCopyable(const clang::NamedDecl& declaration);
  Way WayOfNamespace(const clang::NamespaceDecl& space);
  bool IsInLibraryHeader(const clang::NamedDecl& declaration) const;

  const TranslationUnit& unit_;
  const SliceRules& rules_;
  const Library* package_;  // of the drop-in, if this is one
  std::map<std::string, StandIn> stand_in_by_name_;
  StandardHeaders standard_;
  std::set<std::string> used_standard_headers_;
  std::vector<const clang::NamespaceDecl*> namespaces_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_PROVISIONS_H_
