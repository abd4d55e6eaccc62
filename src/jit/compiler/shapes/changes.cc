#include "src/jit/compiler/shapes/changes.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "src/jit/compiler/shapes/calls.h"

namespace hotjit::compiler {
namespace {

enum class Use : uint8_t {
  kAny,
  kMove,   // which counts as a change only if something could see it
  kRead,   // of the object that the expression names
  kRange,  // and of all that it points to
};

// How many calls deep a reference is followed.
constexpr int kDeepestReference = 32;

// It keeps a list and does not recurse, since a generated expression may be very deep.
class ChangeFinder {
 public:
  // `changed` has what the enclosing function might change, if that is known.
  ChangeFinder(const clang::Stmt* statement, Changes& callees, const Changes::Variables* changed)
      : callees_(callees), changed_(changed) {
    Add(statement, Use::kAny);
    while (!waiting_.empty()) {
      const auto [next, use] = waiting_.pop_back_val();
      Visit(next, use);
    }
  }

  std::vector<const clang::DeclRefExpr*> found;

 private:
  void Add(const clang::Stmt* statement, Use use) {
    if (statement != nullptr) waiting_.emplace_back(statement, use);
  }

  void AddChildren(const clang::Stmt* statement, Use use) {
    for (const clang::Stmt* child : statement->children()) Add(child, use);
  }

  bool KeepsArgument(const clang::FunctionDecl& callee, size_t index) const {
    const clang::FunctionDecl* definition = nullptr;
    if (index >= callee.getNumParams() ||
        !callee.getParamDecl(index)->getType()->isReferenceType() || !callee.hasBody(definition) ||
        llvm::isa<clang::CXXConstructorDecl>(callee) || callee.isVirtualAsWritten())
      return false;
    const Changes::Variables* changed = callees_.Of(*definition);
    return changed != nullptr && !changed->contains(definition->getParamDecl(index));
  }

  // What binding a variable does to the object that initialises it.
  Use UseBy(const clang::VarDecl& variable) const {
    const bool only_reads = changed_ != nullptr && !changed_->contains(&variable) &&
                            !llvm::isa<clang::DecompositionDecl>(variable);
    return variable.getType()->isReferenceType() && only_reads ? Use::kRead : Use::kAny;
  }

  void VisitCall(const CallSite& call, Use use) {
    const bool is_known = call.family != Family::kOther;
    const bool names_part =
        call.IsNamed({"operator[]", "operator*", "operator->", "at", "front", "back", "value"});
    const bool gives_position = call.IsNamed({"begin", "end", "data", "operator+", "operator-"});
    Add(call.object,
        is_known && (names_part || (gives_position && use == Use::kRange)) ? use : Use::kAny);
    const bool takes_range =
        call.family == Family::kShape ||
        (call.family == Family::kSequence &&
         (call.is_constructor() || call.IsNamed({"insert", "erase", "assign"})));
    const bool copies = (call.is_constructor() && is_known && call.family != Family::kView &&
                         !HoldsReference(call.whole)) ||
                        call.IsStandard({"make_tuple", "make_pair", "make_optional"}) ||
                        (is_known && call.IsNamed({"emplace_back", "operator=", "value_or"}));
    for (const auto [index, argument] : llvm::enumerate(call.arguments)) {
      if (argument->isXValue() && FamilyOf(argument->getType()) == Family::kSequence) {
        Add(argument, Use::kMove);
      } else if (takes_range ||
                 ((call.family == Family::kPosition || call.IsStandard({"next", "prev"})) &&
                  use == Use::kRange)) {
        Add(argument, Use::kRange);
      } else if (call.IsStandard({"move", "forward", "get"})) {
        Add(argument, call.name == "move" ? std::max(use, Use::kMove) : use);
      } else {
        const bool is_kept = argument->isLValue() && !argument->getType().isConstQualified() &&
                             (copies || KeepsArgument(*call.callee, index));
        Add(argument, is_kept ? Use::kRead : Use::kAny);
      }
    }
  }

  // Such as the tuple that std::tie makes.
  static bool HoldsReference(const clang::Expr* made) {
    return made->getType().getCanonicalType().getAsString().find('&') != std::string::npos;
  }

  // Only the body shows what becomes of a variable that is captured by reference.
  void VisitLambda(const clang::LambdaExpr& lambda) {
    for (const auto [capture, value] : llvm::zip(lambda.captures(), lambda.capture_inits())) {
      if (lambda.isInitCapture(&capture)) Add(value, Use::kAny);
    }
    if (!lambda.isGenericLambda()) return Add(lambda.getBody(), Use::kAny);
    for (const clang::FunctionDecl* each : lambda.getDependentCallOperator()->specializations())
      Add(each->getBody(), Use::kAny);
  }

  void VisitCast(const clang::CastExpr& cast, Use use) {
    const std::optional<CallSite> call = CallSite::Of(cast.getSubExpr());
    const clang::QualType seen =
        call && call->name == "operator->" ? cast.getType()->getPointeeType() : cast.getType();
    const bool reads = cast.getCastKind() == clang::CK_LValueToRValue ||
                       cast.getCastKind() == clang::CK_ToVoid ||
                       (!seen.isNull() && seen.isConstQualified() && (cast.isLValue() || call));
    if (use != Use::kRange && !cast.isGLValue()) use = Use::kAny;
    if (cast.isXValue()) use = std::max(use, Use::kMove);
    Add(cast.getSubExpr(), reads ? std::max(use, Use::kRead) : use);
  }

  void Visit(const clang::Stmt* statement, Use use) {
    if (const auto* mention = llvm::dyn_cast<clang::DeclRefExpr>(statement)) {
      if (use == Use::kMove && !callees_.IsLastUse(*mention)) use = Use::kAny;
      if (use == Use::kAny && !mention->getType().isConstQualified() &&
          !llvm::isa<clang::FunctionDecl>(mention->getDecl()))
        found.push_back(mention);
    } else if (const std::optional<CallSite> call = CallSite::Of(statement)) {
      VisitCall(*call, use);
    } else if (const auto* lambda = llvm::dyn_cast<clang::LambdaExpr>(statement)) {
      VisitLambda(*lambda);
    } else if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(statement)) {
      VisitCast(*cast, use);
    } else if (const auto* item = llvm::dyn_cast<clang::ArraySubscriptExpr>(statement)) {
      const clang::Expr* base = item->getBase()->IgnoreImpCasts();
      const bool is_array = base->getType()->isArrayType();
      Add(is_array ? base : item->getBase(), is_array ? use : Use::kAny);
      Add(item->getIdx(), Use::kAny);
    } else if (const auto* loop = llvm::dyn_cast<clang::CXXForRangeStmt>(statement)) {
      const clang::QualType each = loop->getLoopVariable()->getType();
      const bool reads = !each->isReferenceType() || each.getNonReferenceType().isConstQualified();
      Add(loop->getRangeInit(), reads ? Use::kRead : UseBy(*loop->getLoopVariable()));
      Add(loop->getInit(), Use::kAny);
      Add(loop->getBody(), Use::kAny);
    } else if (const auto* region = llvm::dyn_cast<clang::CapturedStmt>(statement)) {
      Add(region->getCapturedStmt(), Use::kAny);  // OpenMP's, which is like a lambda
    } else if (const auto* declared = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(*declared->decl_begin());
      AddChildren(declared, declared->isSingleDecl() && variable ? UseBy(*variable) : Use::kAny);
    } else if (!llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) {
      const auto* operation = llvm::dyn_cast<clang::BinaryOperator>(statement);
      const bool is_transparent =
          llvm::isa<clang::ParenExpr, clang::FullExpr, clang::MemberExpr,
                    clang::ConditionalOperator, clang::MaterializeTemporaryExpr,
                    clang::CXXBindTemporaryExpr>(statement) ||
          (operation != nullptr && operation->isAdditiveOp());
      AddChildren(statement, is_transparent ? use : Use::kAny);
    }
  }

  Changes& callees_;
  const Changes::Variables* changed_;
  llvm::SmallVector<std::pair<const clang::Stmt*, Use>> waiting_;
};

// The mentions whose value may be used again. That is not so in what is returned, or in `x = f(x)`.
llvm::DenseSet<const clang::Stmt*> FindEarlierMentions(const clang::Stmt* body) {
  llvm::DenseSet<const clang::Stmt*> spent;
  llvm::DenseSet<const clang::Stmt*> earlier;
  Changes::Variables seen;
  FindPart(body, [&](const clang::Stmt* part) {
    if (llvm::isa<clang::ReturnStmt>(part)) spent.insert_range(FindMentions(part));
    const auto* call = llvm::dyn_cast<clang::CXXOperatorCallExpr>(part);
    if (call != nullptr && call->getOperator() == clang::OO_Equal) {
      const auto* target = llvm::dyn_cast<clang::DeclRefExpr>(call->getArg(0));
      for (const clang::DeclRefExpr* each : FindMentions(call->getArg(1))) {
        if (target != nullptr && each->getDecl() == target->getDecl()) spent.insert(each);
      }
    }
    const auto* mention = llvm::dyn_cast<clang::DeclRefExpr>(part);
    if (mention != nullptr && !seen.insert(mention->getDecl()).second && !spent.contains(part))
      earlier.insert(part);
    return false;
  });
  return earlier;
}

}  // namespace

std::vector<const clang::DeclRefExpr*> Changes::In(const clang::Stmt* statement,
                                                   const clang::FunctionDecl& function) {
  return ChangeFinder(statement, *this, Of(function)).found;
}

const Changes::Variables* Changes::Of(const clang::FunctionDecl& definition) {
  const auto [known, is_new] = known_.try_emplace(&definition);
  if (is_new && depth_ < kDeepestReference) {
    const llvm::SaveAndRestore nested(depth_, depth_ + 1);
    Variables changed;
    for (const auto* mention : ChangeFinder(definition.getBody(), *this, nullptr).found)
      changed.insert(mention->getDecl());
    known->second = std::move(changed);
  }
  return known->second ? &*known->second : nullptr;
}

bool Changes::IsLastUse(const clang::DeclRefExpr& mention) {
  const clang::ValueDecl* variable = mention.getDecl();
  if (variable->getType()->isLValueReferenceType() || mention.refersToEnclosingVariableOrCapture())
    return false;
  const clang::DeclContext* owner = variable->getDeclContext();
  const auto [earlier, is_new] = earlier_mentions_.try_emplace(owner);
  if (is_new) earlier->second = FindEarlierMentions(llvm::cast<clang::Decl>(owner)->getBody());
  return !earlier->second.contains(&mention);
}

std::vector<const clang::DeclRefExpr*> FindMentions(const clang::Stmt* statement) {
  std::vector<const clang::DeclRefExpr*> mentions;
  FindPart(statement, [&](const clang::Stmt* part) {
    if (const auto* mention = llvm::dyn_cast<clang::DeclRefExpr>(part)) mentions.push_back(mention);
    return false;
  });
  return mentions;
}

const clang::Stmt* FindPart(const clang::Stmt* statement,
                            llvm::function_ref<bool(const clang::Stmt*)> passes) {
  for (llvm::SmallVector<const clang::Stmt*> waiting = {statement}; !waiting.empty();) {
    const clang::Stmt* next = waiting.pop_back_val();
    if (next == nullptr) continue;
    if (passes(next)) return next;
    llvm::append_range(waiting, next->children());
  }
  return nullptr;
}

}  // namespace hotjit::compiler
