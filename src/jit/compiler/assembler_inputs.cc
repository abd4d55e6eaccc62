#include "src/jit/compiler/assembler_inputs.h"

#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/Support/Regex.h>

#include <set>

#include "src/jit/text.h"

namespace hotjit::compiler {
namespace {

const std::string* Record(const TranslationUnit& unit, const std::string& name) {
  cache::InputRecorder& recorder = unit.session().recorder;
  if (name.starts_with('/')) return recorder.Read(name);
  // The working directory is not in the key, so an entry that depends on it must never hit.
  if (const std::string here = AbsolutePath(name); cache::StampOf(here)) {
    recorder.NoteReadByTool(here, /*build_started_ns=*/0);
    return recorder.Read(here);
  }
  for (const std::string& flag : unit.flags().search_paths) {
    if (const std::string* text = recorder.Read(DirectoryOfSearchPath(flag) + "/" + name))
      return text;
  }
  return nullptr;
}

void Scan(const TranslationUnit& unit, llvm::StringRef assembly, std::set<std::string>& seen) {
  static const llvm::Regex kDirective("\\.(incbin|include)[ \t]*\"([^\"]+)\"",
                                      llvm::Regex::IgnoreCase);
  for (llvm::SmallVector<llvm::StringRef> match; kDirective.match(assembly, &match);) {
    assembly = assembly.drop_front(match[0].end() - assembly.begin());
    if (!seen.insert(match[2].str()).second) continue;
    const std::string* text = Record(unit, match[2].str());
    if (text != nullptr && match[1].equals_insensitive("include")) Scan(unit, *text, seen);
  }
}

}  // namespace

void RecordAssemblerInputs(const TranslationUnit& unit) {
  std::set<std::string> seen;
  Scan(unit, unit.module().getModuleInlineAsm(), seen);
  for (const llvm::Function& function : unit.module()) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      Scan(unit, llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString(), seen);
    }
  }
}

}  // namespace hotjit::compiler
