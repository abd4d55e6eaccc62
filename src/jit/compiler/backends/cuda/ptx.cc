#include "src/jit/compiler/backends/cuda/ptx.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Dots belong to a word, so that `%tid.x` and `add.s32` are not taken for names.
bool IsInWord(char letter) {
  return llvm::isAlnum(letter) || llvm::StringRef("_$%.@").contains(letter);
}

// Visits each word and each mark that is in no comment and no string.
void ForEachToken(llvm::StringRef ptx, llvm::function_ref<void(llvm::StringRef)> visit) {
  while (!(ptx = ptx.ltrim()).empty()) {
    if (ptx.starts_with("//")) {
      ptx = ptx.split('\n').second;
    } else if (ptx.consume_front("/*")) {
      ptx = ptx.split("*/").second;
    } else if (ptx.consume_front("\"")) {
      ptx = ptx.split('"').second;
    } else {
      const llvm::StringRef token = IsInWord(ptx[0]) ? ptx.take_while(IsInWord) : ptx.take_front();
      visit(token);
      ptx = ptx.drop_front(token.size());
    }
  }
}

// A variable may have the name of an instruction that needs no dot.
bool IsInstruction(llvm::StringRef word, llvm::StringRef previous) {
  return IsOneOf(word, {"bra", "brkpt", "call", "exit", "ret", "trap"}) &&
         !previous.starts_with('.') && !IsOneOf(previous, {",", "[", "(", "="});
}

}  // namespace

std::map<std::string, PtxSymbol> ReadPtxSymbols(llvm::StringRef ptx) {
  using Linkage = PtxSymbol::Linkage;
  std::map<std::string, PtxSymbol> symbols;
  PtxSymbol next;
  bool awaits_name = false;
  int depth = 0;
  ForEachToken(ptx, [&](llvm::StringRef token) {
    if (token == "{" || token == "(") ++depth;
    if (token == "}" || token == ")") --depth;
    if (token == ".managed" && awaits_name) next.is_managed = true;
    if (depth > 0) return;
    if (token == ".visible") next.linkage = Linkage::kVisible;
    if (token == ".extern") next.linkage = Linkage::kExtern;
    if (token == ".weak" || token == ".common") next.linkage = Linkage::kWeak;
    if (IsOneOf(token, {".entry", ".func", ".global", ".const", ".shared"})) {
      next.kind = token;
      awaits_name = true;
    }
    if (!awaits_name || !IsInWord(token[0]) || token[0] == '.' || llvm::isDigit(token[0])) return;
    symbols[token.str()] = std::exchange(next, {});
    awaits_name = false;
  });
  return symbols;
}

bool IsUsedInPtx(llvm::StringRef ptx, llvm::StringRef name) {
  int mentions = 0;
  ForEachToken(ptx, [&](llvm::StringRef token) { mentions += token == name ? 1 : 0; });
  return mentions > 1;
}

PtxUses ReadPtxUses(llvm::StringRef ptx) {
  const std::map<std::string, PtxSymbol> symbols = ReadPtxSymbols(ptx);
  PtxUses uses;
  std::string user;
  int depth = 0;
  bool is_in_call = false;
  bool is_in_initializer = false;
  ForEachToken(ptx, [&](llvm::StringRef token) {
    if (token == "{") ++depth;
    if (token == "}") --depth;
    if (token == "call" || token.starts_with("call.")) is_in_call = true;
    if (token == "=") is_in_initializer = true;
    if (token == ";") is_in_call = is_in_initializer = false;
    if (IsOneOf(token, {".callprototype", ".calltargets"})) uses.has_function_pointers = true;
    const auto found = symbols.find(token.str());
    if (found == symbols.end()) return;
    const auto& [name, symbol] = *found;
    const bool is_function = IsOneOf(symbol.kind, {".func", ".entry"});
    if (symbol.linkage == PtxSymbol::Linkage::kExtern || symbol.kind == ".shared") return;
    if (depth == 0 && !is_in_initializer) {
      user = name;
      if (!is_function) uses.variables.insert(name);
      return;
    }
    uses.has_function_pointers |= is_function && !is_in_call;
    uses.by_user[user].insert(name);
  });
  return uses;
}

std::vector<std::string> PtxUses::VariablesBehind(const std::string& symbol) const {
  std::vector<std::string> reached = {symbol};
  std::set<std::string> seen = {symbol};
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto used = by_user.find(reached[i]);
    if (used == by_user.end()) continue;
    std::ranges::copy_if(used->second, std::back_inserter(reached),
                         [&](const std::string& name) { return seen.insert(name).second; });
  }
  std::erase_if(reached, [&](const std::string& name) { return !variables.contains(name); });
  return reached;
}

std::string RenameInPtx(llvm::StringRef ptx, const std::map<std::string, std::string>& new_names) {
  std::string renamed;
  const char* copied = ptx.begin();
  llvm::StringRef previous;
  ForEachToken(ptx, [&](llvm::StringRef token) {
    const auto found = new_names.find(token.str());
    if (found != new_names.end() && !IsInstruction(token, previous)) {
      renamed.append(copied, token.begin()).append(found->second);
      copied = token.end();
    }
    previous = token;
  });
  return renamed.append(copied, ptx.end());
}

}  // namespace hotjit::compiler
