#ifndef HOTJIT_JIT_COMPILER_SLICE_SLICE_RULES_H_
#define HOTJIT_JIT_COMPILER_SLICE_SLICE_RULES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/origins.h"
#include "src/jit/compiler/words.h"

namespace hotjit::compiler {

class TranslationUnit;

// What becomes of a toolkit's header in a slice.
enum class HeaderUse : uint8_t {
  kWithheld,  // it is for the host
  kBuiltIn,   // the vendor's compiler has its content without an include
  kIncluded,
  kOnDemand,  // it is slow to read, and so is included only if the slice names something of its
};

// What the slicer must know of the compiler that a slice is for.
class SliceRules {
 public:
  struct Names {
    const char* title;       // the compiler's, for messages
    bool is_strict;          // whether it lacks GCC's extensions
    Words stand_ins;         // its own files in lib/hotjit/device, beside those for all compilers
    Words standard_support;  // those of them that the standard library needs
    Words namespaces;        // those of the toolkit whose headers are included on demand
    // Prefixes of macros that the user's code must see as the host pass does, and the compiler's
    // own headers must not.
    Words renamed_macros;
  };

  virtual ~SliceRules() = default;

  virtual const Names& names() const = 0;
  virtual HeaderUse UseOf(const Header& header) const = 0;
  // Whether the compiler really has a name that a kBuiltIn header declares on the host.
  virtual bool HasBuiltIn(const GpuToolkit& toolkit, llvm::StringRef name) const = 0;
  // Whether it has the macros of those headers too.
  virtual bool HasBuiltInMacros() const = 0;
  // Directives for the main macros by which a source tells that it is compiled for this target.
  virtual std::string DeviceMacros(const std::string& target) const = 0;
  // The header to include for something that `header` declares; empty if there is none.
  virtual std::string PublicHeaderFor(const Header& /*header*/) const { return ""; }
  // Returns the text that a slice starts with, and adds the headers that it needs.
  virtual std::string BeginSlice(const TranslationUnit& unit, bool includes_toolkit,
                                 std::vector<NamedText>& headers) const = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_SLICE_RULES_H_
