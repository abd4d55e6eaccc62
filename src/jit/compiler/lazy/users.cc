#include "src/jit/compiler/lazy/users.h"

#include <llvm/ADT/STLExtras.h>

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

// Whether the name comes before any initialiser, and so is only being declared or measured.
bool IsInHead(const std::vector<RawToken>& tokens, const Outlined& declaration, size_t index) {
  return std::none_of(&tokens[declaration.begin], &tokens[index],
                      [](const RawToken& token) { return IsOneOf(token.text, {"=", "{"}); });
}

// Returns false for a mention that is in no plain function.
bool AddUsers(const OutlinedFile& file, std::set<std::string>& names) {
  auto declaration = file.declarations.begin();
  for (const auto [index, token] : llvm::enumerate(file.tokens)) {
    if (!token.is_identifier() || !names.contains(token.text)) continue;
    while (declaration != file.declarations.end() && declaration->end <= index) ++declaration;
    if (token.directive != RawToken::kNoDirective || declaration == file.declarations.end())
      return false;
    if (declaration->name) {
      names.insert(file.tokens[*declaration->name].text);
    } else if (!IsInHead(file.tokens, *declaration, index)) {
      return false;
    }
  }
  return true;
}

bool Mentions(const OutlinedFile& file, const std::string& name) {
  return std::ranges::count(file.tokens, name, &RawToken::text) > 0;
}

}  // namespace

std::optional<std::set<std::string>> FindUsers(const Outline& outline,
                                               std::set<std::string> names) {
  for (size_t known = 0; std::exchange(known, names.size()) != known;) {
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
