#include "src/jit/compiler/slice/skipped_text.h"

#include <clang/Lex/MacroInfo.h>

#include "src/jit/compiler/frontend/raw_tokens.h"

namespace hotjit::compiler {
namespace {

constexpr llvm::StringLiteral kMark = "__device__";

}  // namespace

SkippedText::SkippedText(const TranslationUnit& unit) : unit_(unit) {
  for (const clang::SourceRange& range : unit.tokens().skipped()) Read(range);
  std::vector<llvm::StringRef> waiting(names_.keys().begin(), names_.keys().end());
  while (!waiting.empty()) {
    const llvm::StringRef name = waiting.back();
    waiting.pop_back();
    for (const llvm::StringRef word : BodyOfMacro(name)) {
      hides_names_ |= word == "##";
      if (names_.insert(word).second) waiting.push_back(word);
    }
  }
}

void SkippedText::Read(clang::SourceRange range) {
  const clang::SourceManager& sources = unit_.compiler().getSourceManager();
  const auto [file, begin] = sources.getDecomposedLoc(range.getBegin());
  const std::vector<RawToken> tokens =
      LexRaw(sources.getBufferData(file).slice(begin, sources.getFileOffset(range.getEnd())).str(),
             PlainCpp());
  for (const auto [index, token] : llvm::enumerate(tokens)) {
    hides_names_ |=
        token.kind == clang::tok::hashhash ||
        (token.text == "include" && index + 1 < tokens.size() && tokens[index + 1].text != "<");
    if (!token.is_identifier()) continue;
    names_.insert(token.text);
    const size_t hash = token.directive;
    if (hash != RawToken::kNoDirective && index > hash + 2 && tokens[hash + 1].text == "define")
      definitions_[tokens[hash + 2].text].push_back(token.text);
  }
}

// The identifiers of its definition in the host pass.
std::vector<llvm::StringRef> SkippedText::BodyOfMacro(llvm::StringRef name) const {
  clang::Preprocessor& preprocessor = unit_.compiler().getPreprocessor();
  const clang::MacroInfo* macro = preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
  std::vector<llvm::StringRef> words;
  if (macro == nullptr) return words;
  for (const clang::Token& token : macro->tokens()) {
    if (token.is(clang::tok::hashhash)) words.emplace_back("##");
    if (token.is(clang::tok::identifier)) words.push_back(token.getIdentifierInfo()->getName());
  }
  return words;
}

bool SkippedText::DefinesMacroWith(llvm::StringRef word) const {
  return llvm::any_of(definitions_,
                      [&](const auto& macro) { return llvm::is_contained(macro.second, word); });
}

bool SkippedText::ExpandsToMark(llvm::StringRef name, bool is_past_branch,
                                llvm::StringSet<>& seen) const {
  if (name == kMark) return is_past_branch;
  if (!seen.insert(name.str() + (is_past_branch ? "+" : "")).second) return false;
  const auto skipped = definitions_.find(name);
  if (skipped != definitions_.end() && llvm::any_of(skipped->second, [&](const std::string& word) {
        return ExpandsToMark(word, /*is_past_branch=*/true, seen);
      }))
    return true;
  return llvm::any_of(BodyOfMacro(name), [&](llvm::StringRef word) {
    return ExpandsToMark(word, is_past_branch, seen);
  });
}

bool SkippedText::MayMark(const clang::FunctionDecl& function) const {
  namespace tok = clang::tok;
  if (!names_.contains(kMark)) return false;
  const TokenLog& log = unit_.tokens();
  const std::optional<size_t> name = log.IndexOf(function.getLocation());
  const std::optional<size_t> last = log.IndexOf(function.getEndLoc());
  if (!name || !last) return false;
  for (size_t i = *name; i < *last; ++i) {
    if (log.tokens()[i].kind == tok::lesslessless) return false;
  }
  const size_t first = log.StartOfStatement(*name);

  // A macro that is empty in the host pass left no token, so this reads the text as written.
  const clang::SourceManager& sources = unit_.compiler().getSourceManager();
  const auto [file, at] = sources.getDecomposedExpansionLoc(function.getLocation());
  size_t begin = 0;
  if (first > 0) {
    const auto before = sources.getDecomposedExpansionLoc(log.tokens()[first - 1].location);
    if (before.first == file) begin = std::min(before.second, at);
  }
  const size_t end = at + clang::Lexer::MeasureTokenLength(sources.getComposedLoc(file, at),
                                                           sources, unit_.compiler().getLangOpts());
  const std::vector<RawToken> tokens =
      LexRaw(sources.getBufferData(file).slice(begin, end).str(), PlainCpp());
  llvm::StringSet<> seen;
  for (const RawToken& token : llvm::reverse(tokens)) {
    if (token.directive != RawToken::kNoDirective) continue;
    if (llvm::is_contained({tok::semi, tok::l_brace, tok::r_brace}, token.kind)) break;
    // The function is unmarked, so a mark here can only be in a skipped branch.
    const bool is_own_text = token.end != end - begin || function.getLocation().isFileID();
    if (token.is_identifier() && ExpandsToMark(token.text, is_own_text, seen)) return true;
  }
  return false;
}

}  // namespace hotjit::compiler
