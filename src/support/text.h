// Small helpers for strings and paths.
#ifndef HOTJIT_SUPPORT_TEXT_H_
#define HOTJIT_SUPPORT_TEXT_H_

#include <hotjit/error.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace hotjit {

// Leaves out empty pieces.
inline std::vector<std::string> Split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

inline std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) text += separator;
    text += piece;
  }
  return text;
}

inline void Append(std::vector<std::string>& list, const std::vector<std::string>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

// For functions that take an argv.
inline std::vector<const char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& text : strings) pointers.push_back(text.c_str());
  return pointers;
}

inline bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

inline bool StartsWithAny(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes,
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// For a name that goes to a system call, which would silently cut it at the NUL.
inline bool IsWordLetter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') ||
         ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

// Whether `word` is in `text`, other than as a part of a longer name.
inline bool HasWord(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !IsWordLetter(text[at - 1])) &&
        (end == text.size() || !IsWordLetter(text[end])))
      return true;
  }
  return false;
}

inline void RefuseNul(const std::string& what, const std::string& text) {
  if (text.find('\0') == std::string::npos) return;
  throw Error(Error::Kind::kValue, what + " holds a NUL byte, after '" + text.c_str() + "'");
}

// Keeps "..", whose meaning depends on symbolic links.
inline std::string AbsolutePath(const std::string& path) {
  std::filesystem::path result;
  for (const auto& component : std::filesystem::absolute(path.empty() ? "." : path)) {
    if (!component.empty() && component != ".") result /= component;
  }
  return result;
}

// One name for all the ways to reach a file. A path that does not exist is left as it is.
inline std::string RealPath(const std::string& path) {
  std::error_code missing;
  const std::filesystem::path real = std::filesystem::canonical(path, missing);
  return missing ? path : real.string();
}

}  // namespace hotjit

#endif  // HOTJIT_SUPPORT_TEXT_H_
