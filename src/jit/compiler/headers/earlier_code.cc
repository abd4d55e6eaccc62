#include "src/jit/compiler/headers/earlier_code.h"

#include <clang/Basic/IdentifierTable.h>

namespace hotjit::compiler {
namespace {

namespace tok = clang::tok;

llvm::StringRef IdentifierIn(const clang::Token& token) {
  return token.getIdentifierInfo()->getName();
}

}  // namespace

void EarlierCode::Add(const clang::Token& token) {
  if (last_.is(tok::identifier) && token.isOneOf(tok::l_paren, tok::less))
    called_.insert(IdentifierIn(last_));
  if (open_bodies_ == 0) AddOutsideBodies(token);
  if (token.is(tok::l_brace)) {
    const bool is_global = last_.is(tok::kw_namespace) ||
                           (before_last_.is(tok::kw_extern) && last_.is(tok::string_literal));
    is_global_block_.push_back(is_global);
    if (!is_global) ++open_bodies_;
  } else if (token.is(tok::r_brace) && is_in_braces()) {
    if (!is_global_block_.back()) --open_bodies_;
    is_global_block_.pop_back();
  }
  before_last_ = std::exchange(last_, token);
}

void EarlierCode::AddOutsideBodies(const clang::Token& token) {
  if (token.is(tok::kw_namespace) && last_.isOneOf(tok::kw_using, tok::kw_inline))
    forbids_moves_ = true;
  // `namespace cg = cooperative_groups;` opens none.
  if (before_last_.is(tok::kw_namespace) && last_.is(tok::identifier) && token.isNot(tok::equal))
    namespaces_.insert(IdentifierIn(last_));
  const bool ends_using = statement_ == tok::kw_using && token.isOneOf(tok::semi, tok::comma) &&
                          before_last_.is(tok::coloncolon);
  const bool starts_parameters = token.is(tok::l_paren) && open_parentheses_ == 0 &&
                                 before_last_.isNot(tok::coloncolon) && statement_ != tok::equal;
  if (last_.is(tok::identifier) && (ends_using || starts_parameters))
    declared_.insert(IdentifierIn(last_));
  // A header's template finds an operator through its arguments only if their types are global too.
  if (statement_ == tok::kw_operator && open_parentheses_ > 0 && token.is(tok::coloncolon))
    forbids_moves_ = true;

  if (token.is(tok::kw_operator) && last_.isNot(tok::coloncolon)) {
    declared_.insert("operator");
    statement_ = tok::kw_operator;
  } else if (token.is(tok::kw_using) || (token.is(tok::equal) && statement_ == tok::kw_using)) {
    statement_ = token.getKind();
  } else if (token.isOneOf(tok::semi, tok::l_brace)) {
    statement_ = tok::unknown;
  }
  if (token.is(tok::l_paren)) ++open_parentheses_;
  if (token.is(tok::r_paren) && open_parentheses_ > 0) --open_parentheses_;
}

bool EarlierCode::AllowsMove() const {
  return !forbids_moves_ && !is_in_braces() && open_parentheses_ == 0 &&
         last_.isOneOf(tok::unknown, tok::semi, tok::r_brace);
}

bool EarlierCode::AllowsMoveOf(const Prelude& headers,
                               const std::vector<std::string>& guards) const {
  const auto has_any = [&](Fact fact, const auto& names) {
    return llvm::any_of(names, [&](llvm::StringRef name) { return headers.Has(fact, name); });
  };
  return !(has_tokens() && headers.changes_all_code) && !has_any(Fact::kChanges, names_.keys()) &&
         !has_any(Fact::kMentions, guards) && !has_any(Fact::kEnters, files_) &&
         !has_any(Fact::kOverloads, called_.keys()) && !has_any(Fact::kCalls, declared_.keys()) &&
         !has_any(Fact::kOpens, namespaces_.keys());
}

}  // namespace hotjit::compiler
