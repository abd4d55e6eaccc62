#include "src/jit/compiler/libraries/library.h"

#include <array>

#include "src/jit/compiler/libraries/cutlass/library.h"
#include "src/jit/compiler/libraries/own/library.h"
#include "src/jit/compiler/libraries/torch/library.h"
#include "src/jit/compiler/libraries/tvm_ffi/library.h"

namespace hotjit::compiler {

llvm::ArrayRef<const Library*> AllLibraries() {
  static const std::array kLibraries = {&TorchLibrary(), &TvmFfiLibrary(), &CutlassLibrary(),
                                        &OwnLibrary()};
  return kLibraries;
}

const Library* LibraryOfDialect(const Request& request) {
  if (request.dialect.name.empty()) return nullptr;
  for (const Library* library : AllLibraries()) {
    if (library->names().dialect == request.dialect.name) return library;
  }
  return nullptr;
}

bool HasLibraryPrefix(llvm::StringRef text, Words LibraryNames::* list) {
  return llvm::any_of(AllLibraries(), [&](const Library* library) {
    return HasAnyPrefix(text, library->names().*list);
  });
}

bool HasLibraryPart(llvm::StringRef text, Words LibraryNames::* list) {
  return llvm::any_of(AllLibraries(), [&](const Library* library) {
    return HasAnyPart(text, library->names().*list);
  });
}

}  // namespace hotjit::compiler
