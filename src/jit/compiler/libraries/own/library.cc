#include "src/jit/compiler/libraries/own/library.h"

namespace hotjit::compiler {
namespace {

class Own : public Library {
 public:
  const LibraryNames& names() const override {
    static const LibraryNames kNames = {
        .title = "hotjit",
        .host_macros = {"HOTJIT_DISPATCH"},
        .namespaces = {"hotjit"},
        .stand_ins = {"accessor.h"},
    };
    return kNames;
  }
};

}  // namespace

const Library& OwnLibrary() {
  static const Own kLibrary;
  return kLibrary;
}

}  // namespace hotjit::compiler
