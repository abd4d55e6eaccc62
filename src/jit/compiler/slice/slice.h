// The stage "slice": from a parsed GPU source to a text that the vendor's compiler can read.
#ifndef HOTJIT_JIT_COMPILER_SLICE_SLICE_H_
#define HOTJIT_JIT_COMPILER_SLICE_SLICE_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/report.h"
#include "src/jit/request/request.h"

namespace hotjit::compiler {

class Library;
class SliceRules;
class TranslationUnit;
struct DeviceEntity;

// Of the symbol that stands for a host function's body in a slice.
inline const std::string kHostFunctionPrefix = "hotjit_host_function_";

// A DeviceEntity, without the AST.
struct SlicedEntity {
  std::string address;  // an expression
  std::string clang_symbol;
  bool is_kernel = false;
  bool is_managed = false;
  std::string name = {};  // unqualified
  Place first_use = {};   // of a kernel that is made from a template
};

// The stable headers of a slice, for the vendor's compiler to precompile. The slice means the same
// with this before it as without.
struct SliceHead {
  std::string text;                // empty if there are none
  std::vector<NamedText> headers;  // those of the slice's that it may include
  std::string toolkit_digest;      // stands for the content of the toolkit's headers
  // Those of the toolkit's macros whose expansion depends on where it stands.
  std::vector<std::string> placed_macros;
  std::string name;  // for `hotjit cache ls`
};

// A source with its host code and host headers blanked out, so that lines and columns stay.
struct Slice {
  std::string main;
  // The user's headers and ours. They are handed over from memory, because a vendor's compiler does
  // not say which files it has read, and so that both halves see the same text.
  std::vector<NamedText> headers;
  std::vector<SlicedEntity> entities;
  SliceHead head;

  // What the user wrote, by the name that diagnostics use.
  std::map<std::string, std::string> originals;
  // The paths of the library headers in it that leave out their own host code, with their library.
  std::map<std::string, const Library*> self_slicing;
  std::set<std::string> names;        // all identifiers in the user's part
  bool includes_toolkit = false;      // whether it includes one of the toolkit's headers
  bool is_cpp20 = false;              // if not, it is C++17
  bool has_standard_library = false;  // whether it holds the host's own C++ library

  // Set if the vendor's compiler cannot build it, or might build it into something else than the
  // source means. The other fields may be empty then.
  std::optional<Problem> obstacle;
};

Slice SliceForDevice(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
                     const SliceRules& rules);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_SLICE_H_
