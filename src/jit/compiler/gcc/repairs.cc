#include "src/jit/compiler/gcc/repairs.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticFrontend.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Lex/Lexer.h>

#include "src/jit/compiler/gcc/constant_math.h"

namespace hotjit::compiler {
namespace {

namespace diag = clang::diag;

const clang::NamedDecl* DeclarationIn(const clang::Diagnostic& diagnostic) {
  for (unsigned i = 0; i < diagnostic.getNumArgs(); ++i) {
    if (diagnostic.getArgKind(i) != clang::DiagnosticsEngine::ak_nameddecl) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Clang stores it as a number.
    return reinterpret_cast<const clang::NamedDecl*>(diagnostic.getRawArg(i));
  }
  return nullptr;
}

llvm::StringRef NameAt(const clang::Diagnostic& diagnostic, const clang::LangOptions& language) {
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  return clang::Lexer::getSourceText(
      clang::CharSourceRange::getTokenRange(sources.getSpellingLoc(diagnostic.getLocation())),
      sources, language);
}

}  // namespace

void RepairFinder::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                    const clang::Diagnostic& diagnostic) {
  DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  next_.HandleDiagnostic(level, diagnostic);
  if (level != clang::DiagnosticsEngine::Note)
    is_in_error_ = level >= clang::DiagnosticsEngine::Error;
  if (!is_in_error_ || diagnostic.getLocation().isInvalid()) return;
  if (const char* way_round = Examine(diagnostic)) {
    const clang::DiagnosticStorage no_arguments{};
    next_.HandleDiagnostic(clang::DiagnosticsEngine::Note,
                           {diagnostic.getDiags(), {}, 0, no_arguments, way_round});
  }
}

const char* RepairFinder::Examine(const clang::Diagnostic& diagnostic) {
  const clang::SourceLocation location = diagnostic.getLocation();
  switch (diagnostic.getID()) {
    case diag::err_constexpr_var_requires_const_init:
      return WayRoundBuiltIn(diagnostic);
    case diag::note_constexpr_invalid_function:
    case diag::note_invalid_subexpr_in_const_expr:
      return ExamineConstant(diagnostic);
    case diag::err_capture_binding_openmp:
      Add(AliasBinding(compiler_, *DeclarationIn(diagnostic)));
      return "g++ allows this. Copy it to a variable before the OpenMP directive, and use that";
    case diag::err_embedded_directive:
      if (diagnostic.getArgKind(0) == clang::DiagnosticsEngine::ak_identifierinfo &&
          !diagnostic.getArgIdentifier(0)->isStr("pragma")) {
        return nullptr;
      }
      Add(MakePragmaOperator(compiler_, location));
      return "g++ allows a #pragma here. Write it as _Pragma(\"...\")";
    case diag::err_variable_object_no_init:
      Add(ClearVariableArray(compiler_, location));
      return "g++ allows this. Assign the elements after the declaration, or use std::vector";
    case diag::err_pragma_loop_precedes_nonloop:
    case diag::err_expr_not_ice:
      Add(DropUnrollHint(compiler_, location));
      return nullptr;
    case diag::err_avx_calling_convention:
      has_vector_mismatch_ = !source_.settles_targets_in_ir;
      return nullptr;
    default:
      return nullptr;
  }
}

// Where a built-in function is the only cause, Clang points the error itself at it.
const char* RepairFinder::WayRoundBuiltIn(const clang::Diagnostic& diagnostic) const {
  llvm::StringRef name = NameAt(diagnostic, compiler_.getLangOpts());
  return name.consume_front("__builtin_") && HasConstantVersion(name)
             ? "Clang cannot evaluate this built-in function; leave out the __builtin_"
             : nullptr;
}

const char* RepairFinder::ExamineConstant(const clang::Diagnostic& diagnostic) {
  const clang::SourceManager& sources = diagnostic.getSourceManager();
  llvm::StringRef name;
  if (const clang::NamedDecl* callee = DeclarationIn(diagnostic)) {
    if (callee->getIdentifier() == nullptr || !sources.isInSystemHeader(callee->getLocation()))
      return nullptr;
    name = callee->getName();
    if (!callee->getAsFunction()->isExternC() && !HasConstantVersion(name) &&
        name != "NoConstantValue") {
      return nullptr;
    }
  } else if (diagnostic.getNumArgs() == 3 &&
             diagnostic.getArgKind(2) == clang::DiagnosticsEngine::ak_std_string) {
    name = llvm::StringRef(diagnostic.getArgStdStr(2)).trim('\'');  // as for strlen
  } else {
    // libstdc++'s overloads call the built-in functions.
    name = NameAt(diagnostic, compiler_.getLangOpts());
    if (!name.consume_front("__builtin_")) return nullptr;
  }
  if (HasConstantVersion(name) && !source_.has_constant_math) needs_constant_math_ = true;
  return "Clang cannot evaluate this call while it compiles, even if g++ can. Write its value, or "
         "declare the result const instead of constexpr";
}

void RepairFinder::Add(std::optional<Rewrite> rewrite) {
  // The slicer reads a GPU source's headers from the disk.
  if (!rewrite || llvm::is_contained(rewrites_, *rewrite) ||
      (source_.is_gpu() && rewrite->file != compiler_.getSourceManager().getMainFileID())) {
    return;
  }
  rewrites_.push_back(std::move(*rewrite));
}

std::optional<UnitSource> RepairFinder::Repaired() const {
  if (rewrites_.empty() && !needs_constant_math_ && !has_vector_mismatch_) return std::nullopt;
  UnitSource repaired = source_;
  repaired.has_constant_math |= needs_constant_math_;
  repaired.settles_targets_in_ir |= has_vector_mismatch_;
  const clang::SourceManager& sources = compiler_.getSourceManager();
  std::map<std::string, std::string> texts = {{source_.path, source_.text}};
  // From the end, so that the offsets of those still to come stay right.
  std::vector<Rewrite> rewrites = rewrites_;
  std::ranges::stable_sort(rewrites, std::greater(), &Rewrite::offset);
  for (const Rewrite& rewrite : rewrites) {
    const std::string path = sources.getFileEntryRefForID(rewrite.file)->getName().str();
    std::string& text = texts.try_emplace(path, sources.getBufferData(rewrite.file)).first->second;
    text.replace(rewrite.offset, rewrite.size, rewrite.text);
  }
  for (auto& [path, text] : texts)
    (path == source_.path ? repaired.text : repaired.repaired_headers[path]) = std::move(text);
  return repaired;
}

}  // namespace hotjit::compiler
