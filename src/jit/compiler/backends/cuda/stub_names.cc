#include "src/jit/compiler/backends/cuda/stub_names.h"

#include <clang/AST/Mangle.h>
#include <llvm/IR/GlobalAlias.h>

#include "src/jit/compiler/streams/launch_paths.h"

namespace hotjit::compiler {
namespace {

std::string SymbolOf(const clang::FunctionDecl& kernel, clang::MangleContext& mangler) {
  if (!mangler.shouldMangleDeclName(&kernel)) return kernel.getNameAsString();
  std::string symbol;
  llvm::raw_string_ostream out(symbol);
  mangler.mangleName(clang::GlobalDecl(&kernel, clang::KernelReferenceKind::Kernel), out);
  return symbol;
}

void Rename(llvm::Function& stub, const std::string& symbol) {
  const bool has_own_group = stub.hasComdat() && stub.getComdat()->getName() == stub.getName();
  stub.setName(symbol);
  if (has_own_group) stub.setComdat(stub.getParent()->getOrInsertComdat(symbol));
}

}  // namespace

void NameStubsAsNvcc(TranslationUnit& unit) {
  const bool stands_in = unit.session().job.request.dialect.stands_in;
  const std::unique_ptr<clang::MangleContext> mangler(
      unit.compiler().getASTContext().createMangleContext());
  for (llvm::Function& stub : unit.module()) {
    const clang::ValueDecl* kernel = stub.hasLocalLinkage() ? nullptr : KernelOf(&stub, unit);
    if (kernel == nullptr) continue;
    const std::string symbol = SymbolOf(*kernel->getAsFunction(), *mangler);
    if (unit.module().getNamedValue(symbol) != nullptr) continue;
    if (stands_in) {
      Rename(stub, symbol);
    } else if (stub.isStrongDefinitionForLinker() &&
               // A native module's `extern "C"` kernel may have the name of a function of libc's.
               (symbol.starts_with("_Z") || !unit.session().job.request.is_native())) {
      llvm::GlobalAlias::create(llvm::GlobalValue::WeakAnyLinkage, symbol, &stub)
          ->setVisibility(stub.getVisibility());
    }
  }
}

}  // namespace hotjit::compiler
