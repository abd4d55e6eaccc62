#include "src/jit/compiler/lazy/users.h"

#include <llvm/ADT/STLExtras.h>

#include "src/jit/compiler/words.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Whether a macro might make the name out of shorter words.
bool MayBePasted(const Outline& outline, const std::string& name) {
  bool pastes = false;
  bool has_start = false;
  bool has_end = false;
  for (const OutlinedFile& file : outline) {
    if (file.is_library) continue;
    for (const RawToken& token : file.tokens) {
      pastes |= token.kind == clang::tok::hashhash;
      if (token.text.size() >= name.size()) continue;
      has_start |= name.starts_with(token.text);
      has_end |= name.ends_with(token.text);
    }
  }
  return pastes && has_start && has_end;
}

// Whether the token is the name of the variable that the declaration declares.
bool IsDeclaredName(const std::vector<RawToken>& tokens, const Outlined& declaration,
                    size_t index) {
  int depth = 0;
  for (size_t i = declaration.begin; i < index; ++i) {
    const std::string& text = tokens[i].text;
    if (IsOneOf(text, {"=", "{", ":", "typedef", "using"})) return false;
    depth += IsOneOf(text, {"(", "<", "["}) ? 1 : 0;
    depth -= IsOneOf(text, {")", ">", ">>", "]"}) ? static_cast<int>(text.size()) : 0;
  }
  return depth == 0 && index + 1 < tokens.size() &&
         IsOneOf(tokens[index + 1].text, {";", "=", "[", ",", "{"});
}

// Returns false for a mention that is in no plain function.
bool AddUsers(const OutlinedFile& file, std::set<std::string>& names) {
  auto declaration = file.declarations.begin();
  bool is_in_assembly = false;
  for (const auto [index, token] : llvm::enumerate(file.tokens)) {
    if (IsOneOf(token.text, {"asm", "__asm", "__asm__", ";"})) is_in_assembly = token.text != ";";
    const auto is_in_text = [&](const std::string& name) { return HasAnyPart(token.text, {name}); };
    const bool is_mention = token.kind == clang::tok::string_literal
                                ? is_in_assembly && llvm::any_of(names, is_in_text)
                                : names.contains(token.text);
    if (!is_mention) continue;
    while (declaration != file.declarations.end() && declaration->end <= index) ++declaration;
    if (token.directive != RawToken::kNoDirective || declaration == file.declarations.end())
      return false;
    // What comes before a function's name may be a macro that defines another.
    if (declaration->name && index >= *declaration->name) {
      names.insert(file.tokens[*declaration->name].text);
    } else if (!IsDeclaredName(file.tokens, *declaration, index)) {
      return false;
    }
  }
  return true;
}

// A kernel's template arguments may stand only in host code.
void AddInstantiations(const std::vector<SlicedEntity>& entities, std::set<std::string>& names) {
  for (const SlicedEntity& entity : entities) {
    const auto is_mention = [&](const RawToken& token) { return names.contains(token.text); };
    if (llvm::any_of(LexRaw(entity.address, PlainCpp()), is_mention)) names.insert(entity.name);
  }
}

bool Mentions(const OutlinedFile& file, const std::string& name) {
  return std::ranges::count(file.tokens, name, &RawToken::text) > 0;
}

}  // namespace

std::optional<std::set<std::string>> FindUsers(const Outline& outline,
                                               const std::vector<SlicedEntity>& entities,
                                               std::set<std::string> names) {
  for (size_t known = 0; std::exchange(known, names.size()) != known;) {
    AddInstantiations(entities, names);
    for (const OutlinedFile& file : outline) {
      if (!AddUsers(file, names)) return std::nullopt;
    }
  }
  for (const std::string& name : names) {
    // A name that is nowhere in the slice is the toolkit's, whose users are unknown.
    const auto has_it = [&](const OutlinedFile& file) { return Mentions(file, name); };
    if (llvm::none_of(outline, has_it) || MayBePasted(outline, name) ||
        IsOneOf(name, {"begin", "end", "get", "swap"}))  // which code may call without naming them
      return std::nullopt;
  }
  return names;
}

}  // namespace hotjit::compiler
