#include "src/jit/variants/names.h"

#include <cxxabi.h>

#include <memory>

#include "src/support/text.h"

namespace hotjit {
namespace {

// The place of the bracket that the last letter of `text` closes.
size_t FindOpening(std::string_view text) {
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth += (text[i] == ')' || text[i] == '>') - (text[i] == '(' || text[i] == '<');
    if (depth == 0) return i;
  }
  return 0;
}

// Those of the list that `name` ends with.
std::vector<std::string> SplitArguments(const std::string& name) {
  std::vector<std::string> arguments;
  int depth = 0;
  for (size_t i = FindOpening(name) + 1; i + 1 < name.size(); ++i) {
    depth += (name[i] == '(' || name[i] == '<') - (name[i] == ')' || name[i] == '>');
    if (arguments.empty()) arguments.emplace_back();
    if (name[i] == ',' && depth == 0) {
      arguments.emplace_back();
    } else {
      arguments.back() += name[i];
    }
  }
  return arguments;
}

bool IsInteger(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// Then 4, 4u and (short)4 all give the same instantiation.
bool HasFixedType(const Template& source, size_t index) {
  if (index >= source.parameters.size()) return false;
  const std::string& type = source.parameters[index].value_type;
  return !type.empty() && !HasWord(type, "auto");
}

std::string JoinArguments(const Template& source, std::vector<std::string> arguments) {
  std::ranges::replace(arguments, std::string("unsigned int"), std::string("unsigned"));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (HasFixedType(source, i) && IsOneOf(arguments[i], {"false", "true"}))
      arguments[i] = arguments[i] == "true" ? "1" : "0";
  }
  return source.name + "<" + Join(arguments, ",") + ">";
}

// Empty if it has none, or if it would take a compiler to work it out.
std::string SpellDefault(const Template& source, const std::vector<std::string>& earlier) {
  std::string value = WithoutSpaces(source.parameters[earlier.size()].default_value);
  for (size_t i = 0; i < earlier.size(); ++i) {
    const std::string& name = source.parameters[i].name;
    if (!name.empty() && HasWord(value, name)) return value == name ? earlier[i] : "";
  }
  return value;
}

}  // namespace

std::string WithoutSpaces(std::string name) {
  for (size_t i = name.size(); i-- > 0;) {
    const bool parts_words =
        i > 0 && i + 1 < name.size() && IsWordLetter(name[i - 1]) && IsWordLetter(name[i + 1]);
    if (name[i] == ' ' && !parts_words) name.erase(i, 1);
  }
  return name;
}

const Template* FindTemplate(const std::vector<Template>& templates, const std::string& name) {
  std::string stem = WithoutSpaces(name.substr(0, name.find('<')));
  if (stem.starts_with("::")) stem.erase(0, 2);
  const auto source = std::ranges::find(templates, stem, &Template::name);
  return source == templates.end() || !name.ends_with('>') ? nullptr : &*source;
}

std::string SpellNameInFull(const Variant& variant, const Template& source) {
  std::string compact = WithoutSpaces(variant.name);
  if (FindOpening(compact) != compact.find('<')) return compact;
  std::vector<std::string> arguments = SplitArguments(compact);
  // A macro may change a default.
  while (variant.macros.empty() && arguments.size() < source.parameters.size()) {
    std::string value = SpellDefault(source, arguments);
    if (value.empty()) break;
    arguments.push_back(std::move(value));
  }
  for (size_t i = 0; i < arguments.size() && i < source.parameters.size(); ++i) {
    // A call from Python casts a number to the parameter's type.
    const std::string cast = "((" + WithoutSpaces(source.parameters[i].value_type) + ")";
    if (!HasFixedType(source, i) || !arguments[i].starts_with(cast)) continue;
    const std::string number =
        arguments[i].substr(cast.size(), arguments[i].size() - cast.size() - 1);
    if (IsInteger(number)) arguments[i] = number;
  }
  return JoinArguments(source, std::move(arguments));
}

std::string SpellSymbolInFull(const std::string& symbol, const Template& source) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  std::string name = WithoutSpaces(demangled ? demangled.get() : "");
  name.resize(FindOpening(name));  // drops the function's parameters
  if (!name.ends_with('>')) return "";
  std::vector<std::string> arguments = SplitArguments(name);
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string number = arguments[i].substr(arguments[i].find(')') + 1);
    number.erase(number.find_last_not_of("ul") + 1);
    if (HasFixedType(source, i) && IsInteger(number)) arguments[i] = number;
  }
  return JoinArguments(source, std::move(arguments));
}

}  // namespace hotjit
