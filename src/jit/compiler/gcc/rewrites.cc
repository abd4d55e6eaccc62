#include "src/jit/compiler/gcc/rewrites.h"

#include <clang/AST/DeclCXX.h>
#include <clang/Lex/Lexer.h>
#include <clang/Sema/ScopeInfo.h>
#include <clang/Sema/Sema.h>

#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

namespace tok = clang::tok;

// The tokens of a file as they are written, and one of them.
struct Cursor {
  clang::FileID file;
  std::vector<RawToken> tokens;
  size_t index;

  bool Is(size_t at, llvm::StringRef text) const {
    return at < tokens.size() && tokens[at].text == text;
  }
  size_t LastOfDirective(size_t hash) const {
    size_t last = hash;
    while (last + 1 < tokens.size() && tokens[last + 1].directive == hash) ++last;
    return last;
  }
};

// Nothing for a file that is precompiled or the system's.
std::optional<Cursor> CursorAt(const clang::CompilerInstance& compiler,
                               clang::SourceLocation location) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  const auto [file, offset] = sources.getDecomposedLoc(location);
  if (!sources.getFileEntryRefForID(file) || sources.isLoadedFileID(file) ||
      sources.isInSystemHeader(location)) {
    return std::nullopt;
  }
  Cursor cursor{file, LexRaw(sources.getBufferData(file).str(), compiler.getLangOpts()), 0};
  cursor.index =
      std::ranges::upper_bound(cursor.tokens, offset, {}, &RawToken::end) - cursor.tokens.begin();
  return cursor.index < cursor.tokens.size() ? std::optional(std::move(cursor)) : std::nullopt;
}

// Replaces the tokens from `first` to `last`, and keeps the line breaks among them.
Rewrite Replace(const clang::CompilerInstance& compiler, const Cursor& cursor, size_t first,
                size_t last, std::string text) {
  const size_t begin = cursor.tokens[first].begin;
  const llvm::StringRef old =
      compiler.getSourceManager().getBufferData(cursor.file).slice(begin, cursor.tokens[last].end);
  text.append(old.count('\n'), '\n');
  return {cursor.file, begin, old.size(), std::move(text)};
}

// The directive of the outermost region that the binding is not declared in.
clang::SourceLocation StartOfRegion(const clang::Sema& sema, const clang::NamedDecl& binding) {
  for (const clang::sema::FunctionScopeInfo* scope : sema.getFunctionScopes()) {
    const auto* region = llvm::dyn_cast<clang::sema::CapturedRegionScopeInfo>(scope);
    if (region == nullptr) continue;
    const clang::DeclContext* inside = binding.getDeclContext();
    while (inside != nullptr && inside != region->TheCapturedDecl) inside = inside->getParent();
    if (inside == nullptr) return region->TheRecordDecl->getLocation();
  }
  return {};
}

}  // namespace

std::optional<Rewrite> AliasBinding(const clang::CompilerInstance& compiler,
                                    const clang::NamedDecl& binding) {
  const clang::SourceManager& sources = compiler.getSourceManager();
  const clang::Expr* value = llvm::cast<clang::BindingDecl>(binding).getBinding();
  const clang::SourceLocation start =
      sources.getFileLoc(StartOfRegion(compiler.getSema(), binding));
  if (start.isInvalid() || (value != nullptr && value->refersToBitField())) return std::nullopt;
  const std::optional<Cursor> cursor = CursorAt(compiler, start);
  if (!cursor) return std::nullopt;
  const std::string name = binding.getName().str();
  // Only decltype can tell the reference from the binding.
  for (size_t i = cursor->index; i < cursor->tokens.size(); ++i) {
    if (cursor->Is(i, "decltype") && cursor->Is(i + 3, ")") &&
        (cursor->Is(i + 2, name) || cursor->Is(i + 2, "auto"))) {
      return std::nullopt;
    }
  }
  // Each `if` declares a name for the one statement that follows, wherever that ends.
  std::string text = "if ([[maybe_unused]] auto& hotjit_" + name + " = " + name +
                     "; false) {} else if ([[maybe_unused]] auto& " + name + " = hotjit_" + name +
                     "; false) {} else ";
  if (cursor->Is(cursor->index, "#"))
    text += "\n#line " + std::to_string(sources.getPresumedLineNumber(start)) + "\n";
  return Rewrite{cursor->file, cursor->tokens[cursor->index].begin, 0, text};
}

std::optional<Rewrite> MakePragmaOperator(const clang::CompilerInstance& compiler,
                                          clang::SourceLocation location) {
  const std::optional<Cursor> cursor = CursorAt(compiler, location);
  if (!cursor) return std::nullopt;
  const size_t hash = cursor->tokens[cursor->index].directive;
  if (hash == RawToken::kNoDirective || !cursor->Is(hash + 1, "pragma")) return std::nullopt;
  const size_t last = cursor->LastOfDirective(hash);
  std::string words;
  for (size_t i = hash + 2; i <= last; ++i) words += cursor->tokens[i].text + " ";
  return Replace(compiler, *cursor, hash, last, "_Pragma(" + Quote(words) + ")");
}

std::optional<Rewrite> ClearVariableArray(const clang::CompilerInstance& compiler,
                                          clang::SourceLocation location) {
  const std::optional<Cursor> cursor =
      CursorAt(compiler, compiler.getSourceManager().getSpellingLoc(location));
  if (!cursor || !compiler.getLangOpts().CPlusPlus) return std::nullopt;
  const std::vector<RawToken>& tokens = cursor->tokens;
  size_t open = cursor->index;
  while (open > 0 && !cursor->Is(open, "[") && !cursor->Is(open, ";")) --open;
  size_t start = open;
  while (start > 0 && !IsOneOf(tokens[start - 1].text, {";", "{", "}"}) &&
         tokens[start - 1].directive == RawToken::kNoDirective) {
    --start;
  }
  const size_t name =
      std::find_if(tokens.begin() + static_cast<ptrdiff_t>(start), tokens.end(),
                   [](const RawToken& token) { return token.kind == tok::l_square; }) -
      tokens.begin() - 1;
  size_t end = name + 1;
  for (int depth = 0; end < tokens.size() && (depth > 0 || cursor->Is(end, "[")); ++end)
    depth += int{cursor->Is(end, "[")} - int{cursor->Is(end, "]")};
  const size_t first = end;
  std::string initialiser;
  for (; end < tokens.size() && !cursor->Is(end, ";"); ++end) {
    if (!IsOneOf(tokens[end].text, {"=", "{", "}"})) initialiser += tokens[end].text;
  }
  const bool is_zero =
      IsOneOf(initialiser, {"", "0", "0.", "0.0", "0.f", "0.0f", "false", "NULL", "nullptr"});
  if (!is_zero || end == first || end == tokens.size() || name < start || name >= open)
    return std::nullopt;
  const std::string& array = tokens[name].text;
  const std::string element = "__remove_all_extents(decltype(" + array + "))";
  // Only for these is zero surely all zero bytes, with no constructor to run.
  return Replace(compiler, *cursor, first, end,
                 "; static_assert(__is_arithmetic(" + element + ") || __is_pointer(" + element +
                     "), \"Clang cannot initialise this array; use std::vector\"); "
                     "__builtin_memset(" +
                     array + ", 0, sizeof " + array + ");");
}

std::optional<Rewrite> DropUnrollHint(const clang::CompilerInstance& compiler,
                                      clang::SourceLocation location) {
  const std::optional<Cursor> cursor =
      CursorAt(compiler, compiler.getSourceManager().getFileLoc(location));
  if (!cursor) return std::nullopt;
  for (const size_t index : {cursor->index, cursor->index - 1}) {
    const size_t hash =
        index < cursor->tokens.size() ? cursor->tokens[index].directive : RawToken::kNoDirective;
    if (hash != RawToken::kNoDirective && cursor->Is(hash + 1, "pragma") &&
        (cursor->Is(hash + 2, "unroll") || cursor->Is(hash + 2, "nounroll"))) {
      return Replace(compiler, *cursor, hash, cursor->LastOfDirective(hash), "");
    }
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler
