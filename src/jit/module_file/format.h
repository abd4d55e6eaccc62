// A module as one file. docs/cache-format.md describes the format.
#ifndef HOTJIT_JIT_MODULE_FILE_FORMAT_H_
#define HOTJIT_JIT_MODULE_FILE_FORMAT_H_

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cache/entry.h"
#include "src/support/fields.h"

namespace hotjit {

// Where a build found the user's files.
struct Places {
  // The folder of each source, or "" for a string, and then each path in the flags.
  std::vector<std::string> roots;
  std::vector<std::string> searched;  // the folders of variables such as CPATH
  std::string packages;               // what kPackagesRoot stood for
};
HOTJIT_FIELDS(Places, roots, searched, packages)

struct SavedLibrary {
  std::shared_ptr<const cache::Entry> entry;
  Places places;
};

struct SavedVariant {
  std::string symbol;
  size_t library = 0;  // the first, if the module itself exports it
};
HOTJIT_FIELDS(SavedVariant, symbol, library)

// A name and its macros. In a file, the name has no needless spaces.
using VariantName = std::pair<std::string, std::vector<std::string>>;

// It is stored, so a field may be added, with a default, but never renamed or removed.
struct ModuleContents {
  cache::Facts request;  // with no path in its flags
  std::string fingerprint;
  bool has_element_headers = false;  // as in ModuleRecipe
  std::map<VariantName, SavedVariant> variants;
  std::map<std::string, std::string> choices;  // by question
  std::string annotation;
};
HOTJIT_FIELDS(ModuleContents, request, fingerprint, has_element_headers, variants, choices,
              annotation)

struct ModuleFile {
  std::string path;
  ModuleContents contents;
  std::vector<SavedLibrary> libraries;  // the module's own comes first
  std::string identity = {};            // a hash of those, once the file has been read
};

void WriteModuleFile(const ModuleFile& file);

// Throws std::system_error if it cannot be read, Error if it is damaged or from a later version,
// and LoadError if it is for another platform.
ModuleFile ReadModuleFile(const std::string& path);

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_FORMAT_H_
