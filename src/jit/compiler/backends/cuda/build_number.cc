#include "src/jit/compiler/backends/cuda/build_number.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Object/ObjectFile.h>

namespace hotjit::compiler {
namespace {

// NVRTC has no function for it, and asking it to compile something would hold up the parse. But its
// constants include the version that it writes at the top of PTX.
std::string Search(const GpuToolkit& toolkit) {
  auto library = llvm::object::ObjectFile::createObjectFile(toolkit.compiler_library);
  if (!library) {
    llvm::consumeError(library.takeError());
    return "0";
  }
  const std::string start = ", V" + std::to_string(toolkit.major_version) + "." +
                            std::to_string(toolkit.minor_version) + ".";
  for (const llvm::object::SectionRef& section : library->getBinary()->sections()) {
    if (llvm::expectedToOptional(section.getName()) != ".rodata") continue;
    const llvm::StringRef constants = llvm::expectedToOptional(section.getContents()).value_or("");
    const size_t found = constants.find(start);
    if (found == llvm::StringRef::npos) break;
    const llvm::StringRef digits = constants.substr(found + start.size()).take_while(llvm::isDigit);
    if (!digits.empty()) return digits.str();
  }
  return "0";
}

}  // namespace

std::string BuildNumberOf(const GpuToolkit& toolkit) {
  // The caller's pool never hands one process a second toolkit.
  static const std::string kNumber = Search(toolkit);
  return kNumber;
}

}  // namespace hotjit::compiler
