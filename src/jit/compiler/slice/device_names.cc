#include "src/jit/compiler/slice/device_names.h"

#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>

#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/raw_tokens.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {

namespace tok = clang::tok;

const clang::Decl* Unwrap(const clang::Decl* declaration) {
  if (const auto* friendship = llvm::dyn_cast<clang::FriendDecl>(declaration)) {
    if (friendship->getFriendDecl() != nullptr) declaration = friendship->getFriendDecl();
  }
  const auto* generic = llvm::dyn_cast<clang::TemplateDecl>(declaration);
  return generic == nullptr || generic->getTemplatedDecl() == nullptr ? declaration
                                                                      : generic->getTemplatedDecl();
}

bool ShapesItsClass(const clang::FunctionDecl& function) {
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  return method != nullptr &&
         (llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(method) ||
          method->isVirtual() || method->isCopyAssignmentOperator() ||
          method->isMoveAssignmentOperator());
}

DeviceNames::DeviceNames(const TranslationUnit& unit, const std::vector<DeviceEntity>& entities,
                         const SkippedText& skipped, bool only_from_entities)
    : unit_(unit), skipped_(skipped), only_from_entities_(only_from_entities) {
  for (const clang::Decl* declaration : unit.UserDeclarations()) Index(declaration);
  for (const llvm::StringRef name : skipped.names().keys()) AddName(name);
  // A kernel's template arguments may stand only in host code.
  for (const DeviceEntity& entity : entities) {
    for (const RawToken& token : LexRaw(SpellName(*entity.declaration), PlainCpp()))
      AddName(token.text);
  }
  while (!waiting_.empty()) {
    const clang::Decl* written = waiting_.back();
    waiting_.pop_back();
    Follow(written);
  }
}

bool DeviceNames::Reaches(const clang::Decl& declaration) const {
  if (unit_.origins().Of(declaration.getLocation()).is_borrowed)
    return IsMarkedForDevice(declaration);
  return reached_.contains(Unwrap(&declaration));
}

bool DeviceNames::MayRunOnDevice(const clang::FunctionDecl& function) const {
  return llvm::any_of(function.redecls(),
                      [](const auto* one) { return IsMarkedForDevice(*one); }) ||
         marked_in_branch_.contains(function.getCanonicalDecl());
}

bool DeviceNames::RunsOnHostAlone(const clang::FunctionDecl& function) const {
  return !MayRunOnDevice(function) && !function.isConstexpr() && !function.isDefaulted() &&
         !function.isDeleted() && !function.isImplicit() &&
         !llvm::isa<clang::CXXDeductionGuideDecl>(function);
}

void DeviceNames::Index(const clang::Decl* written) {
  const Header& header = unit_.origins().Of(written->getLocation());
  if (header.origin != Origin::kUser || header.is_borrowed) return;
  const clang::Decl* declaration = Unwrap(written);
  const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
  if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
    for (const clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration)->decls())
      Index(inner);
    return;
  }
  if (const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(declaration)) {
    for (const clang::EnumConstantDecl* constant : enumeration->enumerators())
      by_name_[constant->getName()].push_back(written);
  }
  if (named == nullptr || (written->isImplicit() && !llvm::isa<clang::FieldDecl>(named))) return;
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(named))
    return IndexFunction(written, *function);
  if (const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(named))
    return IndexRecord(written, *record);
  if (IsMarkedForDevice(*named) && !only_from_entities_) waiting_.push_back(written);
  if (named->getIdentifier() != nullptr) by_name_[named->getName()].push_back(written);
  // A library may look for a member, such as `type` or `iterator_category`.
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(named->getDeclContext());
  if (owner != nullptr &&
      (llvm::isa<clang::FieldDecl>(named) || named->getIdentifier() == nullptr ||
       unit_.prelude().ChainHas(Fact::kMentions, named->getName())))
    by_class_[owner].push_back(written);
}

void DeviceNames::IndexFunction(const clang::Decl* written, const clang::FunctionDecl& function) {
  if (!IsMarkedForDevice(function) && skipped_.MayMark(function))
    marked_in_branch_.insert(function.getCanonicalDecl());
  const bool has_name = function.getIdentifier() != nullptr;
  if (has_name) by_name_[function.getName()].push_back(written);
  // Likewise, a library may call `swap` or `get`.
  const bool is_implied =
      !has_name || unit_.prelude().ChainHas(Fact::kMentions, function.getName());
  const auto* owner = llvm::dyn_cast<clang::CXXRecordDecl>(function.getDeclContext());
  if (owner == nullptr)
    owner = llvm::dyn_cast<clang::CXXRecordDecl>(written->getLexicalDeclContext());
  const bool is_relocatable = unit_.session().job.request.switches.relocatable;
  if (only_from_entities_ && owner == nullptr) {
    if (!has_name) waiting_.push_back(written);
  } else if (only_from_entities_) {
    if (is_implied) by_class_[owner].push_back(written);
  } else if (IsDeviceOnly(function) || (is_implied && owner == nullptr) ||
             (MayRunOnDevice(function) && (ShapesItsClass(function) || is_relocatable))) {
    waiting_.push_back(written);
  } else if (is_implied) {
    by_class_[owner].push_back(written);
  }
}

void DeviceNames::IndexRecord(const clang::Decl* written, const clang::CXXRecordDecl& record) {
  if (record.isLambda() || clang::isTemplateInstantiation(record.getTemplateSpecializationKind()))
    return;
  if (record.getIdentifier() != nullptr) {
    by_name_[record.getName()].push_back(written);
  } else if (const clang::TypedefNameDecl* alias = record.getTypedefNameForAnonDecl()) {
    by_name_[alias->getName()].push_back(written);
  } else {
    waiting_.push_back(written);
  }
  // A library uses `std::tuple_size<Pair>` where the user names only `Pair`.
  const auto* special = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  const TokenLog& log = unit_.tokens();
  if (const std::optional<size_t> name = log.IndexOf(record.getLocation());
      name && special != nullptr &&
      !unit_.origins().IsUser(special->getSpecializedTemplate()->getLocation())) {
    for (size_t i = *name, end = log.Next(i, {tok::l_brace, tok::semi}); i < end; ++i)
      by_name_[SpellingOf(i)].push_back(written);
  }
  if (!record.isThisDeclarationADefinition()) return;
  for (const clang::Decl* member : record.decls()) Index(member);
}

void DeviceNames::AddName(llvm::StringRef name) {
  const auto found = by_name_.find(name);
  if (found != by_name_.end()) llvm::append_range(waiting_, std::exchange(found->second, {}));
}

std::string DeviceNames::SpellingOf(size_t token) const {
  llvm::SmallString<64> buffer;
  return unit_.compiler()
      .getPreprocessor()
      .getSpelling(unit_.compiler().getSourceManager().getSpellingLoc(
                       unit_.tokens().tokens()[token].location),
                   buffer)
      .str();
}

void DeviceNames::AddTokens(size_t first, size_t last) {
  const std::vector<LoggedToken>& tokens = unit_.tokens().tokens();
  for (size_t i = first; i <= last && i + 1 < tokens.size(); ++i) {
    if (tokens[i].kind != tok::identifier) continue;
    const std::string name = SpellingOf(i);
    AddName(name);
    if (llvm::is_contained({tok::l_paren, tok::less}, tokens[i + 1].kind)) applied_.insert(name);
  }
}

bool DeviceNames::HasMutableStatic(const clang::FunctionDecl& function) const {
  const TokenLog& log = unit_.tokens();
  const std::optional<size_t> name = log.IndexOf(function.getLocation());
  if (!name) return false;
  const size_t body = log.Next(*name, {tok::l_brace, tok::semi});
  if (log.tokens()[body].kind != tok::l_brace) return false;
  for (size_t i = body, end = log.Next(body + 1, {tok::r_brace}); i < end; ++i) {
    if (log.tokens()[i].kind != tok::kw_static) continue;
    const auto is_no_state = [&](size_t token) {
      return llvm::is_contained({tok::kw_const, tok::kw_constexpr}, log.tokens()[token].kind) ||
             (log.tokens()[token].kind == tok::identifier && SpellingOf(token) == "shared");
    };
    if (llvm::none_of(
            llvm::seq(log.StartOfStatement(i), log.Next(i, {tok::semi, tok::equal, tok::l_brace})),
            is_no_state))
      return true;
  }
  return false;
}

void DeviceNames::Follow(const clang::Decl* written) {
  const clang::Decl* declaration = Unwrap(written);
  if (!reached_.insert(declaration).second) return;
  const clang::FunctionDecl* function = declaration->getAsFunction();
  if (function != nullptr && RunsOnHostAlone(*function)) return;
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  if (variable != nullptr && !IsMarkedForDevice(*variable) && !variable->isConstexpr() &&
      !variable->getType().isConstant(variable->getASTContext()))
    return;
  const TokenLog& log = unit_.tokens();
  const std::optional<size_t> first = log.IndexOf(written->getBeginLoc());
  if (!first) return;
  size_t last = *first;
  if (llvm::isa<clang::CXXRecordDecl>(declaration)) {
    last = log.Next(*first, {tok::l_brace, tok::semi});
    llvm::append_range(waiting_, by_class_.lookup(declaration));
  } else if (function != nullptr && (function->hasSkippedBody() || IsKernel(*function))) {
    // Its range ends before the body.
    last =
        log.Next(log.IndexOf(function->getLocation()).value_or(*first), {tok::l_brace, tok::semi});
    if (log.tokens()[last].kind == tok::l_brace) last = log.Next(last + 1, {tok::r_brace});
  } else if (function != nullptr) {
    last = log.IndexOf(written->getEndLoc()).value_or(last);
  } else {
    last = log.Next(*first, {tok::semi});
  }
  AddTokens(log.StartOfStatement(*first), last);
}

}  // namespace hotjit::compiler
