// The third-party libraries that the compiler knows something about. Only library.cc knows which
// there are.
#ifndef HOTJIT_JIT_COMPILER_LIBRARIES_LIBRARY_H_
#define HOTJIT_JIT_COMPILER_LIBRARIES_LIBRARY_H_

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringSet.h>

#include <optional>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/origins.h"
#include "src/jit/compiler/report.h"
#include "src/jit/compiler/words.h"

namespace hotjit::compiler {

// Bytes of a header, from `begin` up to `end`.
struct TextRange {
  size_t begin;
  size_t end;

  bool Contains(size_t offset) const { return begin < offset && offset < end; }
};

// The names by which shared code recognises what is a library's.
struct LibraryNames {
  const char* title;             // for messages
  llvm::StringRef dialect = {};  // its Dialect::name, if it has a drop-in

  Words header_prefixes = {};
  const char* missing_header_hint = nullptr;
  // Whether its prelude takes a minute and a gigabyte to make.
  bool has_large_prelude = false;
  // Its prelude may go on in further parts, each a file of include/hotjit/prelude that builds on
  // those before. Together they stand for the umbrella headers.
  Words prelude_parts = {};
  Words umbrella_headers = {};
  Words part_headers = {};  // others that a source gets those parts for
  // Prefixes of the headers that are meant to be used without the rest, and so bring no prelude.
  Words standalone_headers = {};
  // Parts of the mangled names of inline functions that belong in the support object: all of the
  // first kind, and the larger ones of the second.
  Words error_functions = {};
  Words binding_functions = {};

  Words entry_points = {};    // prefixes of the C functions that it calls, and that may throw
  Words registrars = {};      // parts of the names of functions that hand it the user's functions
  Words stream_getters = {};  // parts of the names of functions that return the current stream
  Words wheel_folders = {};   // parts of the paths at which it carries a vendor's libraries

  Words host_macros = {};  // prefixes of macros that must not be copied into a slice
  Words namespaces = {};   // the outermost ones that a slice may use names from
  // In its drop-in, or always if it has none, slices get these files of lib/hotjit/device in place
  // of its headers, after this declaration of its namespaces.
  Words stand_ins = {};
  const char* namespace_declarations = "";
  // Prefixes of those of its headers that a slice can read as they are, after this stand-in.
  Words device_headers = {};
  const char* device_header_support = "";
  Words host_checks = {};       // macros in their host functions, which a slice ignores
  Words overload_headers = {};  // those of them that add to std's functions for the others' types
  // Parts of the names of classes whose stand-ins cannot be named as the real ones are.
  Words renamed_classes = {};
};

// Any thread may use one.
class Library {
 public:
  virtual ~Library() = default;

  virtual const LibraryNames& names() const = 0;
  // Corrects what its search folder says of a header, if it is this library's.
  virtual void Classify(Header& /*header*/) const {}

  // The one of `device_headers` to include for what another of them declares.
  virtual std::string WholeHeaderOf(std::string name) const { return name; }

  // Fails if the request needs headers that the machine lacks, before any time goes into a prelude.
  virtual void RequireHeaders(const Request& /*request*/, Report& /*report*/) const {}

  // How many of `prelude_parts` a source with these words seems to need. See AddWords.
  virtual size_t CountNeededParts(const llvm::StringSet<>& /*words*/) const { return 0; }

  // A self-slicing header leaves out its own host code under the vendor's compiler, by #if. These
  // are for a library that has such headers.

  // Changes the header so that the device half means what the host half does. No byte moves.
  // Returns the purpose of each patch that the header seems to need, and that did not match.
  virtual std::vector<std::string> PatchHeader(std::string& /*text*/) const { return {}; }
  // What the vendor's compiler will not see of the header, once it has been patched.
  virtual std::vector<TextRange> FindHiddenRanges(llvm::StringRef /*text*/) const { return {}; }
  // Whether the text of a host function shows that it was also written for the vendor's compiler.
  virtual bool AdaptsToDevice(llvm::StringRef /*function_text*/) const { return false; }
  // Whether the header relies on hotjit for this name from the host's headers.
  virtual bool NeedsFromHost(llvm::StringRef /*name*/) const { return true; }
  // The header that `#include macro(argument)` names, if the macro is this library's.
  virtual std::optional<std::string> ExpandHeaderMacro(llvm::StringRef /*macro*/,
                                                       llvm::StringRef /*argument*/) const {
    return std::nullopt;
  }
  // Why a kernel or a variable of this C++ name would mean something else in a slice, if it would.
  virtual std::optional<std::string> FindObjection(const std::string& /*name*/) const {
    return std::nullopt;
  }

  // These are for a library that has an OpenMP runtime, which the modules of its drop-in share.

  // The linker's arguments for -fopenmp. Empty if there is no such runtime.
  virtual std::vector<std::string> OpenMpArguments(const Job& /*job*/) const { return {}; }
  // A module, which imports `imports`, needs a `function` that this runtime lacks. This warns that
  // the module gets a runtime of its own, or throws BuildStopped if that would be wrong.
  virtual void ReportSecondOpenMp(const std::string& /*function*/,
                                  const std::vector<std::string>& /*imports*/,
                                  Report& /*report*/) const {}
};

// Any source may include any of them, whichever drop-in it came through.
llvm::ArrayRef<const Library*> AllLibraries();

// The library whose drop-in made the request. Null for hotjit's own entry points.
const Library* LibraryOfDialect(const Request& request);

// Whether a word in that list of any library is a prefix of `text`, or a part of it.
bool HasLibraryPrefix(llvm::StringRef text, Words LibraryNames::* list);
bool HasLibraryPart(llvm::StringRef text, Words LibraryNames::* list);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_LIBRARIES_LIBRARY_H_
