// Loads a module, or one of its variants, from a module file.
#ifndef HOTJIT_JIT_MODULE_FILE_OPEN_H_
#define HOTJIT_JIT_MODULE_FILE_OPEN_H_

#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "src/jit/loading/load_module.h"
#include "src/jit/variants/recipe.h"
#include "src/support/stopwatch.h"

namespace hotjit {

struct Opened {
  Loaded loaded;
  std::shared_ptr<const ModuleRecipe> recipe;
};

// Throws as ReadModuleFile does, and LoadError if this machine cannot run the module.
Opened OpenModuleFile(const std::string& path, const CompileOptions& here);

// Opens CompileOptions::prebuilt if it serves the options, and otherwise says why it does not.
std::variant<Opened, std::string> OpenPrebuilt(const CompileOptions& options);

// Null unless the module came from a file that holds the variant, as the sources would build it.
const SavedVariant* FindSavedVariant(const ModuleRecipe& recipe, const Interface& module,
                                     const Variant& variant);

// Loads one of the libraries of the recipe's file.
Loaded LoadSaved(const ModuleRecipe& recipe, const SavedLibrary& library,
                 const CompileOptions& options, const Stopwatch& stopwatch);

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_OPEN_H_
