#include "src/jit/compiler/backends/cuda/program_symbols.h"

#include <llvm/Demangle/Demangle.h>

#include "src/jit/compiler/backends/cuda/assembler_errors.h"
#include "src/jit/compiler/backends/cuda/cubin.h"
#include "src/jit/compiler/backends/cuda/ptx.h"
#include "src/jit/compiler/device/log_places.h"
#include "src/jit/compiler/frontend/spelling.h"

namespace hotjit::compiler {
namespace {

using Linkage = PtxSymbol::Linkage;

[[noreturn]] void RefuseSecondDefinition(const std::string& symbol, const CompiledHalf& first,
                                         const CompiledHalf& second, Report& report) {
  const std::string name = llvm::demangle(symbol);
  report.Fail({UndefinedFunction(name, TextsOf(second.half)).place,
               "'" + name + "' is defined in the device code of both " +
                   first.half.unit->unit().name() + " and " + second.half.unit->unit().name() +
                   "; make it static or inline, or define it once"});
}

std::vector<std::string> DefinedSymbols(const DeviceCode& code) {
  if (!code.is_ptx()) return Cubin(code.image).Symbols();
  std::vector<std::string> names;
  for (const auto& [name, symbol] : ReadPtxSymbols(code.image)) {
    if (symbol.linkage != Linkage::kExtern) names.push_back(name);
  }
  return names;
}

}  // namespace

void SettleSymbols(std::vector<CompiledHalf>& halves, Report& report) {
  if (halves.size() < 2) return;
  // A symbol has one name for all targets, though only some may have it.
  std::vector<std::map<std::string, PtxSymbol>> symbols;
  std::map<std::string, int> sources_with_name;
  std::map<std::string, const CompiledHalf*> definers;
  for (const CompiledHalf& compiled : halves) {
    symbols.emplace_back();
    for (const DeviceCode& code : compiled.codes) symbols.back().merge(ReadPtxSymbols(code.image));
    for (const auto& [name, symbol] : symbols.back()) {
      ++sources_with_name[name];
      if (symbol.linkage != Linkage::kVisible) continue;
      const auto [definer, is_first] = definers.emplace(name, &compiled);
      if (!is_first) RefuseSecondDefinition(name, *definer->second, compiled, report);
    }
  }
  for (const auto [index, compiled] : llvm::enumerate(halves)) {
    std::map<std::string, std::string> new_names;
    for (const auto& [name, symbol] : symbols[index]) {
      if (symbol.linkage == Linkage::kLocal && sources_with_name[name] > 1)
        new_names[name] = name + "$source" + std::to_string(index);
    }
    if (new_names.empty()) continue;
    for (DeviceCode& code : compiled.codes) {
      code.image = RenameInPtx(code.image, new_names);
      for (std::string& name : code.symbols) {
        if (const auto found = new_names.find(name); found != new_names.end()) name = found->second;
      }
    }
  }
}

std::optional<std::string> FindLostEntity(const std::vector<CompiledHalf>& halves,
                                          const DeviceCode& linked) {
  // The second symbol of a name gets "$" and a number after it.
  std::map<std::string, int> bearers;
  for (const std::string& name : DefinedSymbols(linked)) {
    const size_t mark = name.rfind('$');
    const bool is_renamed = mark != std::string::npos &&
                            name.find_first_not_of("0123456789", mark + 1) == std::string::npos;
    bearers[name.substr(0, is_renamed ? mark : name.size())] += is_renamed ? 2 : 1;
  }
  std::set<std::string> private_names;
  for (const CompiledHalf& compiled : halves) {
    for (const auto [entity, name] : llvm::zip(compiled.half.entities, compiled.codes[0].symbols)) {
      if (bearers[name] != 1 ||
          (!entity.declaration->isExternallyVisible() && !private_names.insert(name).second))
        return SpellName(*entity.declaration);
    }
  }
  return std::nullopt;
}

std::vector<DeviceImport> FindCopiesOfVariables(const CompiledHalf& compiled) {
  if (compiled.codes.empty()) return {};
  const DeviceCode& code = compiled.codes.back();
  const llvm::StringRef log = code.log;
  if (!log.contains("#20044-D")) return {};
  std::vector<DeviceImport> copies;
  for (const auto& [symbol, properties] : ReadPtxSymbols(code.ptx)) {
    const std::string name = llvm::demangle(symbol);
    if (log.contains(" entity " + name + " is treated") && IsUsedInPtx(code.ptx, symbol))
      copies.push_back({symbol, UndefinedFunction(name, TextsOf(compiled.half)).place});
  }
  return copies;
}

}  // namespace hotjit::compiler
