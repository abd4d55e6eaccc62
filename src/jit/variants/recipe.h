#ifndef HOTJIT_JIT_VARIANTS_RECIPE_H_
#define HOTJIT_JIT_VARIANTS_RECIPE_H_

#include <hotjit/jit_module.h>

#include <memory>

#include "src/jit/module_file/format.h"
#include "src/jit/plan.h"

namespace hotjit {

// What a module was built from, so that its variants come from the same. By the time of one, the
// files, the working directory and the variables may all have changed.
struct ModuleRecipe {
  CompileOptions options;  // only those that the request does not cover
  Request request;
  cache::Inputs user_inputs;
  bool has_element_headers = false;        // it includes one of the headers of ElementTypesOf
  std::shared_ptr<const ModuleFile> file;  // that it was loaded from, if any

  // If not, the request has only its backend.
  bool has_sources() const { return !request.units.empty(); }
};

// The key of the autotuner's choice for `question`.
std::string KeyOfChoice(const ModuleRecipe& recipe, const std::string& question);
// See JitModule::fingerprint.
std::string FingerprintOf(const ModuleRecipe& recipe);

// It takes the plan's request.
std::shared_ptr<ModuleRecipe> KeepRecipe(Plan& plan, const cache::Inputs& inputs);

// `source` is the template to instantiate, or null if the module exports the variant's name. Throws
// Error for a name or a macro that is none, and CompileError as RequireSameInputs does or if the
// module has no sources.
Plan PlanVariant(const ModuleRecipe& recipe, const Variant& variant, const Template* source,
                 const CompileOptions& options);

// Throws CompileError if a header or a library has changed since the module was loaded.
void RequireSameInputs(const ModuleRecipe& recipe, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_VARIANTS_RECIPE_H_
