#include "src/jit/compiler/exports/export_table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "src/jit/compiler/exports/type_binding.h"

namespace hotjit::compiler {
namespace {

void MergeRow(const Request& request, const std::string& name, ExportTable::Row row,
              ExportTable& merged, Report& report) {
  row.order += merged.wrapper_count;
  const auto [found, is_new] = merged.rows.try_emplace(name, row);
  ExportTable::Row& earlier = found->second;
  if (is_new || !row.binding.signature.method_of.empty()) return;
  if (row.is_defined && earlier.is_defined && (row.symbol != earlier.symbol || row.is_private)) {
    if (!request.infer_functions)
      report.Fail({row.place, "cannot export '" + name + "': " + kDefinedTwice});
    merged.rows.erase(found);
    merged.unbound[name] = kDefinedTwice;
    merged.helpers.erase(name);
    return;
  }
  const bool is_better = row.symbol == earlier.symbol ? CountDefaults(row.binding.signature) >
                                                            CountDefaults(earlier.binding.signature)
                                                      : row.is_defined;
  if (row.symbol == earlier.symbol && earlier.is_defined != row.is_defined) {
    ShapeRule& declared = (row.is_defined ? earlier : row).binding.signature.shapes;
    declared = (row.is_defined ? row : earlier).binding.signature.shapes;
  }
  earlier.is_defined = row.is_defined = row.is_defined || earlier.is_defined;
  if (is_better) earlier = std::move(row);
}

}  // namespace

size_t CountDefaults(const Signature& signature) {
  return std::ranges::count_if(signature.parameters, [](const Parameter& parameter) {
    return !parameter.default_value.empty();
  });
}

std::set<std::string> WithMethods(const ExportTable& table, std::set<std::string> rows) {
  std::vector<std::string> waiting(rows.begin(), rows.end());
  const auto add_methods = [&](const Type& type) {
    if (type.kind != Type::Kind::kUniqueObject && type.kind != Type::Kind::kSharedObject)
      return false;
    const std::string prefix = RowOfMethod(type.record->name, "");
    for (auto row = table.rows.lower_bound(prefix);
         row != table.rows.end() && row->first.starts_with(prefix); ++row) {
      if (rows.insert(row->first).second) waiting.push_back(row->first);
    }
    return false;
  };
  while (!waiting.empty()) {
    const Signature& signature = table.rows.at(waiting.back()).binding.signature;
    waiting.pop_back();
    Holds(signature.result, add_methods);
    for (const Parameter& parameter : signature.parameters) {
      if (parameter.type.kind == Type::Kind::kCallback) Holds(parameter.type, add_methods);
    }
  }
  return rows;
}

ExportTable MergeExports(const Request& request, llvm::ArrayRef<const ExportTable*> parts,
                         Report& report) {
  ExportTable merged;
  for (const ExportTable* part : parts) {
    for (const auto& [name, reason] : part->unbound) {
      const bool is_helper = part->helpers.contains(name);
      if (is_helper && merged.unbound.contains(name)) continue;
      merged.unbound[name] = reason;
      merged.helpers.erase(name);
      if (is_helper) merged.helpers.insert(name);
    }
    for (const std::string& name : part->overloaded) merged.rows.erase(name);
    for (const auto& [name, row] : part->rows) MergeRow(request, name, row, merged, report);
    for (const auto& [name, described] : part->templates) {
      Template& kept = merged.templates.try_emplace(name, described).first->second;
      if (std::pair(described.is_defined, described.is_exported) >
          std::pair(kept.is_defined, kept.is_exported))
        kept = described;
    }
    merged.unbound_methods.insert(part->unbound_methods.begin(), part->unbound_methods.end());
    merged.known.insert(part->known.begin(), part->known.end());
    merged.wrapper_count += part->wrapper_count;
  }
  return merged;
}

std::vector<std::set<std::string>> ChooseDeclarations(const Request& request,
                                                      const ExportTable& merged,
                                                      llvm::ArrayRef<const ExportTable*> parts) {
  std::map<std::string, ExportTable::Declaration> best;
  for (const auto& [name, row] : merged.rows)
    best[name] = {row.symbol, CountDefaults(row.binding.signature)};
  std::map<std::string, size_t> chosen;
  for (const auto [index, part] : llvm::enumerate(parts)) {
    for (const auto& [name, declaration] : part->declarations) {
      const auto rival = best.find(name);
      const bool is_better = rival == best.end()
                                 ? !request.infer_functions
                                 : declaration.symbol == rival->second.symbol &&
                                       declaration.defaults > rival->second.defaults;
      if (!is_better) continue;
      best[name] = declaration;
      chosen[name] = index;
    }
  }
  std::vector<std::set<std::string>> names(parts.size());
  for (const auto& [name, index] : chosen) names[index].insert(name);
  return names;
}

Interface FinishExports(const Request& request, ExportTable table, Report& report) {
  for (size_t i = 0; i < request.functions.size(); ++i) {
    const std::string& name = request.functions[i];
    if (table.rows.contains(name) || table.templates.contains(name)) continue;
    Problem problem{{LabelOfRequest(i), 1, 1, name}, "the sources have no function '" + name + "'"};
    const auto distance = [&](const auto& known) {
      const llvm::StringRef candidate = known.first;
      return candidate.ends_with("::" + name) ? 0 : candidate.edit_distance_insensitive(name);
    };
    const auto nearest = std::ranges::min_element(table.known, {}, distance);
    if (nearest != table.known.end() && distance(*nearest) <= (name.size() + 2) / 3) {
      problem.text += "; did you mean '" + nearest->first + "'?";
      if (nearest->first.ends_with("::" + name))
        problem.text += " It is in a namespace, so pass functions=[\"" + nearest->first + "\"]";
      problem.notes.push_back({nearest->second, "'" + nearest->first + "' is declared here"});
    }
    report.AddError(problem);
  }
  report.StopOnErrors();

  Interface interface;
  std::map<size_t, Binding> in_order;
  for (auto& [name, row] : table.rows) {
    table.unbound.erase(name);
    table.helpers.erase(name);
    in_order[row.order] = std::move(row.binding);
  }
  for (auto& [order, binding] : in_order) interface.bindings.push_back(std::move(binding));
  for (auto& [name, described] : table.templates) {
    if (described.is_exported) {
      table.unbound.erase(name);
      table.helpers.erase(name);
    }
    described.is_exported &= !table.rows.contains(name);
    interface.templates.push_back(std::move(described));
  }
  interface.unbound_methods = std::move(table.unbound_methods);
  interface.unbound = std::move(table.unbound);
  interface.helpers = std::move(table.helpers);
  return interface;
}

}  // namespace hotjit::compiler
