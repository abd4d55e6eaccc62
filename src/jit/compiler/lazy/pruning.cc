#include "src/jit/compiler/lazy/pruning.h"

#include <llvm/ADT/STLExtras.h>

#include "src/jit/compiler/frontend/spelling.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

using Tokens = std::vector<RawToken>;
using Names = std::set<std::string>;

constexpr std::string_view kGlobal = "__global__";
constexpr std::string_view kReturnIfUnwanted =
    " if constexpr (hotjit_is_unwanted(__func__)) return;";

void Blank(const RawToken& token, std::string& text) {
  for (size_t i = token.begin; i < token.end; ++i) {
    if (text[i] != '\n' && text[i] != '\r') text[i] = ' ';
  }
}

void EmptyKernels(const OutlinedFile& file, const Names& unwanted, std::string& text) {
  for (const auto& [begin, end, name, body] : file.declarations) {
    if (!name || !body || !unwanted.contains(file.tokens[*name].text) ||
        std::ranges::count(&file.tokens[begin], &file.tokens[*body], kGlobal, &RawToken::text) != 1)
      continue;
    // Its braces may lie in branches of an #if that the outline has paired wrongly.
    int open_conditions = 0;
    for (size_t i = *body; i < end && open_conditions >= 0; ++i) {
      if (file.tokens[i].directive != i) continue;
      const std::string_view directive = DirectiveAt(file.tokens, i);
      if (directive.starts_with("if")) ++open_conditions;
      if (directive == "endif" || (directive.starts_with("el") && open_conditions == 0))
        --open_conditions;
    }
    for (size_t i = *body + 1; open_conditions == 0 && i + 1 < end; ++i) {
      if (file.tokens[i].directive == RawToken::kNoDirective) Blank(file.tokens[i], text);
    }
  }
}

// The first of the marks after `start`, unless a directive begins or ends before it.
std::optional<size_t> FindEndOfHead(const Tokens& tokens, size_t start) {
  for (size_t i = start; i < tokens.size() && tokens[i].directive == tokens[start].directive; ++i) {
    if (IsOneOf(tokens[i].text, {";", "{"})) return i;
  }
  return std::nullopt;
}

void DropInstantiations(const Tokens& tokens, std::string& text) {
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (tokens[i].text != "template" || tokens[i + 1].text != kGlobal ||
        tokens[i - 1].text == "extern")
      continue;
    const std::optional<size_t> end = FindEndOfHead(tokens, i);
    if (!end || tokens[*end].text != ";") continue;
    for (; i < *end; ++i) Blank(tokens[i], text);
  }
}

// One macro may define many kernels, so its body must ask which it is in. Returns whether one does.
bool GuardKernelsOfMacros(const Tokens& tokens, std::string& text) {
  const size_t size = text.size();
  for (size_t i = tokens.size(); i-- > 0;) {
    if (tokens[i].text != kGlobal || DirectiveAt(tokens, i) != "define") continue;
    const std::optional<size_t> body = FindEndOfHead(tokens, i);
    if (body && tokens[*body].text == "{" && tokens[*body - 1].text == ")")
      text.insert(tokens[*body].end, kReturnIfUnwanted);
  }
  return text.size() != size;
}

std::string DefineGuard(const Names& unwanted) {
  std::vector<std::string> tests = {"false"};
  for (const std::string& name : unwanted)
    tests.push_back("hotjit_is_same(name, " + Quote(name) + ")");
  return "constexpr bool hotjit_is_same(const char* a, const char* b) { while (*a != 0 && *a == "
         "*b) "
         "++a, ++b; return *a == *b; } constexpr bool hotjit_is_unwanted(const char* name) { "
         "return " +
         Join(tests, " || ") + "; }\n";
}

}  // namespace

Slice Prune(const Slice& slice, const Outline& outline, const std::set<size_t>& wanted) {
  Slice pruned = slice;
  pruned.entities.clear();
  Names unwanted;
  for (const SlicedEntity& entity : slice.entities) {
    if (entity.is_kernel) unwanted.insert(entity.name);
  }
  for (const size_t index : wanted) {
    pruned.entities.push_back(slice.entities[index]);
    unwanted.erase(slice.entities[index].name);
  }
  // What is written under a macro's name may be any kernel.
  Names as_written = unwanted;
  for (const OutlinedFile& file : outline) {
    for (const auto [index, token] : llvm::enumerate(file.tokens)) {
      if (index >= 2 && token.directive == index - 2 && DirectiveAt(file.tokens, index) == "define")
        as_written.erase(token.text);
    }
  }
  bool has_guard = false;
  for (const auto [index, file] : llvm::enumerate(outline)) {
    if (file.is_library) continue;
    std::string& text = index == 0 ? pruned.main : pruned.headers[index - 1].text;
    EmptyKernels(file, as_written, text);
    DropInstantiations(file.tokens, text);
    has_guard |= GuardKernelsOfMacros(file.tokens, text);
  }
  if (has_guard) pruned.main.insert(0, DefineGuard(unwanted));
  return pruned;
}

}  // namespace hotjit::compiler
