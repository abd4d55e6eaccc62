#include "src/jit/compiler/exports/records.h"

#include <clang/AST/Mangle.h>
#include <clang/AST/RecordLayout.h>

#include "cache/digest.h"
#include "src/jit/compiler/exports/number_types.h"
#include "src/jit/compiler/exports/type_binding.h"
#include "src/jit/compiler/frontend/device_bodies.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

// Returns false for a value that has no fixed bytes, such as an address.
bool WriteValue(const clang::APValue& value, clang::QualType type, const clang::ASTContext& context,
                char* bytes) {
  if (value.isInt() || value.isFloat()) {
    const llvm::APInt bits =
        value.isInt() ? llvm::APInt(value.getInt()) : value.getFloat().bitcastToAPInt();
    llvm::StoreIntToMemory(bits, reinterpret_cast<uint8_t*>(bytes), (bits.getBitWidth() + 7) / 8);
    return true;
  }
  if (value.isArray()) {
    const clang::QualType item = context.getAsArrayType(type)->getElementType();
    return llvm::all_of(llvm::seq(value.getArraySize()), [&](unsigned i) {
      return WriteValue(i < value.getArrayInitializedElts() ? value.getArrayInitializedElt(i)
                                                            : value.getArrayFiller(),
                        item, context, bytes + i * context.getTypeSizeInChars(item).getQuantity());
    });
  }
  if (!value.isStruct()) return value.isLValue() && value.isNullPointer();
  return value.getStructNumBases() == 0 &&
         llvm::all_of(type->getAsRecordDecl()->fields(), [&](const clang::FieldDecl* field) {
           return !field->isBitField() &&
                  WriteValue(value.getStructField(field->getFieldIndex()), field->getType(),
                             context, bytes + context.getFieldOffset(field) / 8);
         });
}

int64_t OffsetOf(const clang::CXXBaseSpecifier& base, const clang::CXXRecordDecl& derived) {
  const clang::ASTContext& context = derived.getASTContext();
  return context.toBits(context.getASTRecordLayout(&derived).getBaseClassOffset(
      base.getType()->getAsCXXRecordDecl()));
}

}  // namespace

bool SucceedsQuietly(clang::Sema& sema, llvm::function_ref<void()> work) {
  clang::DiagnosticsEngine& diagnostics = sema.getDiagnostics();
  const bool was_quiet = diagnostics.getSuppressAllDiagnostics();
  diagnostics.setSuppressAllDiagnostics(true);
  const clang::DiagnosticErrorTrap trap(diagnostics);
  work();
  diagnostics.setSuppressAllDiagnostics(was_quiet);
  return !trap.hasErrorOccurred();
}

const clang::RecordDecl* Records::DefinitionOf(clang::QualType type) const {
  bool is_complete = false;
  if (!type->isRecordType() ||
      !SucceedsQuietly(sema_, [&] { is_complete = sema_.isCompleteType(location_, type); }) ||
      !is_complete)
    return nullptr;
  const clang::RecordDecl* record = type->getAsRecordDecl()->getDefinition();
  return record->isInvalidDecl() ? nullptr : record;
}

void Records::AddLayout(clang::QualType type, llvm::DenseSet<const clang::RecordDecl*>& seen,
                        std::string& text) const {
  const clang::ASTContext& context = sema_.getASTContext();
  type = context.getBaseElementType(type);
  if (!type->getPointeeType().isNull()) return AddLayout(type->getPointeeType(), seen, text);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr || !seen.insert(record).second) return;
  if (const auto* special = AsSpecialization(type)) {
    for (const clang::TemplateArgument& argument : special->getTemplateArgs().asArray()) {
      for (const clang::TemplateArgument& each : argument.getKind() == clang::TemplateArgument::Pack
                                                     ? argument.pack_elements()
                                                     : llvm::ArrayRef(argument)) {
        if (each.getKind() == clang::TemplateArgument::Type)
          AddLayout(each.getAsType(), seen, text);
      }
    }
  }
  record = origins_.IsUser(record->getLocation()) ? DefinitionOf(type) : nullptr;
  if (record == nullptr) return;
  text += "{" + std::to_string(context.getTypeSize(type));
  if (const auto* cxx = llvm::dyn_cast<clang::CXXRecordDecl>(record)) {
    for (const clang::CXXBaseSpecifier& base : cxx->bases()) {
      text += " " + SpellType(base.getType(), context);
      AddLayout(base.getType(), seen, text);
    }
    for (const clang::CXXMethodDecl* method : cxx->methods()) {
      if (method->isVirtual() && method->getIdentifier() != nullptr)
        text += " " + method->getName().str() + SpellType(method->getType(), context);
    }
  }
  for (const clang::FieldDecl* field : record->fields()) {
    text += " " + field->getName().str() + "@" + std::to_string(context.getFieldOffset(field));
    // The spelling of a type without a name has its line in it.
    if (!field->getType()->hasUnnamedOrLocalType()) text += SpellType(field->getType(), context);
    AddLayout(field->getType(), seen, text);
  }
  text += "}";
}

Record Records::Describe(clang::QualType type) const {
  const clang::ASTContext& context = sema_.getASTContext();
  Record record = {context.getTypeSizeInChars(type).getQuantity(),
                   context.getTypeAlignInChars(type).getQuantity()};
  const clang::RecordDecl* declaration = type->getAsRecordDecl();
  if (declaration == nullptr || !origins_.IsUser(declaration->getLocation())) return record;
  record.name = SpellType(type.getCanonicalType().getUnqualifiedType(), context);
  // Other classes may be spelled the same: those of other functions, and of other files.
  if (llvm::isa<clang::CXXRecordDecl>(declaration) &&
      (type->hasUnnamedOrLocalType() || !declaration->isExternallyVisible())) {
    const clang::SourceManager& sources = context.getSourceManager();
    std::string identity;
    if (!declaration->isExternallyVisible())
      identity = sources.getBufferName(sources.getLocForStartOfFile(sources.getMainFileID()));
    llvm::raw_string_ostream out(identity);
    std::unique_ptr<clang::MangleContext>(sema_.getASTContext().createMangleContext())
        ->mangleCanonicalTypeName(type.getCanonicalType().getUnqualifiedType(), out);
    record.name += " #" + cache::Digest::Of(identity).Hex().substr(0, 8);
  }
  llvm::DenseSet<const clang::RecordDecl*> seen;
  std::string layout;
  AddLayout(type, seen, layout);
  record.layout_hash = cache::Digest::Of(layout).Hex();
  return record;
}

std::vector<Member> Records::MembersOf(const clang::RecordDecl& record) const {
  std::vector<Member> members;
  const auto add_inner = [&](clang::QualType type, int64_t bit_offset, bool is_reachable) {
    for (const Member& inner : MembersOf(*type->getAsRecordDecl()->getDefinition()))
      members.push_back(
          {inner.field, bit_offset + inner.bit_offset, is_reachable && inner.is_reachable});
  };
  if (const auto* cxx = llvm::dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const clang::CXXBaseSpecifier& base : cxx->bases()) {
      if (!base.isVirtual())
        add_inner(base.getType(), OffsetOf(base, *cxx),
                  base.getAccessSpecifier() == clang::AS_public);
    }
  }
  for (clang::FieldDecl* field : record.fields()) {
    const auto bit_offset = static_cast<int64_t>(record.getASTContext().getFieldOffset(field));
    const bool is_reachable = !record.isUnion() && field->getAccess() != clang::AS_private &&
                              field->getAccess() != clang::AS_protected;
    if (field->isAnonymousStructOrUnion()) {
      add_inner(field->getType(), bit_offset, is_reachable);
    } else if (!field->isUnnamedBitField()) {
      members.push_back({field, bit_offset, is_reachable});
    }
  }
  return members;
}

std::vector<Base> Records::BasesOf(const clang::RecordDecl& record) const {
  std::vector<Base> bases;
  const auto& derived = llvm::cast<clang::CXXRecordDecl>(record);
  for (const clang::CXXBaseSpecifier& base : derived.bases()) {
    if (base.isVirtual() || base.getAccessSpecifier() != clang::AS_public) continue;
    const int64_t bit_offset = OffsetOf(base, derived);
    bases.push_back({base.getType(), bit_offset});
    for (const Base& further : BasesOf(*base.getType()->getAsRecordDecl()->getDefinition()))
      bases.push_back({further.type, bit_offset + further.bit_offset});
  }
  return bases;
}

bool Records::CanCopyAsBytes(clang::QualType type) const {
  const clang::ASTContext& context = sema_.getASTContext();
  if (type->isReferenceType() || type->isIncompleteArrayType()) return false;
  type = context.getBaseElementType(type);
  // The toolkits' number types have copy constructors, which only copy.
  if (!type->isRecordType() || DTypeOf(type, context) || LanesOf(type, origins_)) return true;
  const clang::RecordDecl* record = DefinitionOf(type);
  if (record == nullptr) return false;
  if (const auto* cxx = llvm::dyn_cast<clang::CXXRecordDecl>(record)) {
    const auto copies_otherwise = [](const clang::CXXConstructorDecl* constructor) {
      return constructor->isCopyOrMoveConstructor() &&
             (constructor->isUserProvided() || constructor->isDeleted() ||
              constructor->isExplicit() || IsOutput(constructor->getParamDecl(0)->getType()) ||
              IsDeviceOnly(*constructor) || constructor->getAccess() != clang::AS_public);
    };
    const clang::CXXDestructorDecl* destructor = cxx->getDestructor();
    const bool moves_only =
        !cxx->hasUserDeclaredCopyConstructor() && cxx->hasUserDeclaredMoveOperation();
    if (cxx->isDynamicClass() || cxx->isLambda() || moves_only || !cxx->hasTrivialDestructor() ||
        llvm::any_of(cxx->ctors(), copies_otherwise) ||
        (destructor != nullptr &&
         (destructor->isDeleted() || destructor->getAccess() != clang::AS_public)) ||
        !llvm::all_of(cxx->bases(),
                      [&](const auto& base) { return CanCopyAsBytes(base.getType()); }))
      return false;
  }
  return llvm::all_of(record->fields(), [&](const clang::FieldDecl* field) {
    return CanCopyAsBytes(field->getType());
  });
}

std::string Records::InitialBytesOf(clang::FieldDecl& field) const {
  if (!field.hasInClassInitializer()) return "";
  // That of a template is instantiated when it is first wanted.
  if (field.getInClassInitializer() == nullptr)
    SucceedsQuietly(sema_, [&] { sema_.BuildCXXDefaultInitExpr(location_, &field); });
  const clang::ASTContext& context = sema_.getASTContext();
  const clang::Expr* initializer = field.getInClassInitializer();
  clang::Expr::EvalResult result;
  if (initializer == nullptr || initializer->isValueDependent() ||
      !initializer->EvaluateAsRValue(result, context) || result.HasSideEffects)
    return "";
  std::string bytes(context.getTypeSizeInChars(field.getType()).getQuantity(), '\0');
  return WriteValue(result.Val, field.getType(), context, bytes.data()) ? bytes : "";
}

}  // namespace hotjit::compiler
