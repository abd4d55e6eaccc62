#ifndef HOTJIT_JIT_MODULE_FILE_SAVE_H_
#define HOTJIT_JIT_MODULE_FILE_SAVE_H_

#include <string>

#include "src/jit/variants/history.h"
#include "src/jit/variants/recipe.h"

namespace hotjit {

// Builds variants of a module that is not loaded. Throws as JitModule::Instantiate does.
History BuildForFile(const ModuleRecipe& recipe, const cache::Entry& entry,
                     const std::vector<Variant>& variants);

// `entry` is the module's own, and is not used if the module came from a file.
void SaveModule(const std::string& path, const ModuleRecipe& recipe, const cache::Entry& entry,
                const History& history, const std::string& annotation);

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_SAVE_H_
