#include "src/jit/compiler/gcc/target_macros.h"

#include <clang/Basic/MacroBuilder.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

constexpr int kFirstReleaseWithMacros = 14;

bool GccWouldDefineThem(clang::Preprocessor& preprocessor) {
  if (!preprocessor.getLangOpts().CPlusPlus) return true;
  const clang::MacroInfo* macro =
      preprocessor.getMacroInfo(preprocessor.getIdentifierInfo("_GLIBCXX_RELEASE"));
  int release = 0;
  return macro != nullptr && macro->getNumTokens() == 1 &&
         llvm::to_integer(preprocessor.getSpelling(macro->getReplacementToken(0)), release) &&
         release >= kFirstReleaseWithMacros;
}

// The names that a target defines as 1.
std::set<std::string> MacrosOf(const std::string& target, clang::CompilerInstance& compiler) {
  clang::TargetOptions options = compiler.getTarget().getTargetOpts();
  const clang::ParsedTargetAttr parsed = compiler.getTarget().parseTargetAttr(target);
  if (!parsed.CPU.empty()) options.CPU = parsed.CPU;
  if (!target.empty()) Append(options.FeaturesAsWritten, parsed.Features);
  options.FeatureMap.clear();
  options.Features.clear();
  const llvm::IntrusiveRefCntPtr<clang::TargetInfo> machine =
      clang::TargetInfo::CreateTargetInfo(compiler.getDiagnostics(), options);
  std::string text;
  llvm::raw_string_ostream out(text);
  clang::MacroBuilder builder(out);
  if (machine != nullptr) machine->getTargetDefines(compiler.getLangOpts(), builder);
  std::set<std::string> names;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    if (line.consume_front("#define ") && line.consume_back(" 1")) names.insert(line.str());
  }
  return names;
}

}  // namespace

void TargetMacros::Update(const std::string& target, clang::SourceLocation location) {
  clang::Preprocessor& preprocessor = compiler_.getPreprocessor();
  clang::MacroInfo* one = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo("__linux__"));
  if (one == nullptr || !GccWouldDefineThem(preprocessor)) return;
  if (defined_.empty()) defined_ = MacrosOf("", compiler_);
  const std::set<std::string> before = std::exchange(defined_, MacrosOf(target, compiler_));
  for (const std::string& name : defined_) {
    if (!before.contains(name))
      preprocessor.appendDefMacroDirective(preprocessor.getIdentifierInfo(name), one, location);
  }
  for (const std::string& name : before) {
    if (defined_.contains(name)) continue;
    preprocessor.appendMacroDirective(preprocessor.getIdentifierInfo(name),
                                      new (preprocessor.getPreprocessorAllocator())
                                          clang::UndefMacroDirective(location));
  }
}

}  // namespace hotjit::compiler
