#include "src/jit/compiler/headers/left_out.h"

#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>

#include "cache/digest.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/headers/facts.h"
#include "src/jit/compiler/headers/prelude_store.h"
#include "src/jit/compiler/headers/preprocess.h"
#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {
namespace {

class ListNames : public clang::PreprocessOnlyAction {
 public:
  std::string facts;  // stays empty after an error

 protected:
  void ExecuteAction() override {
    PreprocessOnlyAction::ExecuteAction();
    clang::Preprocessor& preprocessor = getCompilerInstance().getPreprocessor();
    if (preprocessor.getDiagnostics().hasErrorOccurred()) return;
    FactWriter writer;
    for (const auto& [name, identifier] : preprocessor.getIdentifierTable()) {
      writer.Add(Fact::kMentions, name);
      if (identifier->hasMacroDefinition()) writer.Add(Fact::kChanges, name);
    }
    facts = writer.Finish();
  }
};

cache::Entry ListNamesOfPackage(const Job& job, const HostFlags& flags) {
  const Library& package = *LibraryOfDialect(job.request);
  std::string text = "#include <hotjit/prelude/" + job.request.dialect.name + ".h>\n";
  for (const llvm::StringRef part : package.names().prelude_parts)
    text += "#include <hotjit/prelude/" + part.str() + ".h>\n";
  ListNames action;
  cache::Entry entry;
  entry.manifest.inputs = RunQuietly(action, job, flags, text);
  entry.payload = std::move(action.facts);
  return entry;
}

}  // namespace

bool PackageMayHaveMissingName(const Session& failed) {
  const Job& job = failed.job;
  const MissingName& missing = failed.report.first_missing_name();
  if (missing.name.empty()) return true;
  HostFlags flags;
  flags.code = {"-std=c++20"};
  for (const std::string& macro : job.request.dialect.macros) flags.macros.push_back("-D" + macro);
  const std::string key = cache::KeyBuilder()
                              .Add("names of package", job.request.dialect.include_paths)
                              .Add("root", job.toolchain.root)
                              .Add("macros", flags.macros)
                              .Finish();
  try {
    const auto entry = FindOrMakePrelude(
        {job.cache_directory, job.toolchain.environment, key,
         job.request.dialect.name + " (list of names)"},
        [&](const cache::Miss& /*miss*/) { return ListNamesOfPackage(job, flags); });
    const std::string_view facts = entry->parts().payload;
    return facts.empty() ||
           Facts(facts).Has(missing.is_in_device_code ? Fact::kChanges : Fact::kMentions,
                            missing.name);
  } catch (const std::system_error&) {
    return true;  // the next attempt will report the disk's fault
  }
}

}  // namespace hotjit::compiler
