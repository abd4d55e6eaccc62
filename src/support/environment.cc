#include "src/support/environment.h"

#include <pwd.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace hotjit {
namespace {

constexpr std::string_view kUnits = "KMGT";

// Removes a number from the start of `text`. The result is negative if there is none.
double TakeNumber(std::string& text) {
  double number = -1;
  const char* end =
      std::from_chars(text.data(), text.data() + text.size(), number, std::chars_format::fixed).ptr;
  text.erase(0, end - text.data());
  return std::isfinite(number) ? number : -1;
}

}  // namespace

std::string EnvironmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

uint64_t ParseSize(const std::string& text, const std::string& what) {
  std::string unit = text;
  double size = TakeNumber(unit);
  std::erase(unit, ' ');
  for (char& letter : unit) letter = letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter;
  if (const size_t power = kUnits.find(unit[0]); power != std::string_view::npos) {
    size = std::ldexp(size, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.substr(1) == "IB" ? 2 : 1);
  }
  if (size < 0 || (!unit.empty() && unit != "B")) {
    throw std::invalid_argument(what + " is '" + text + "'; expected a size such as 500M or 10G");
  }
  return static_cast<uint64_t>(std::min(size, 0x1p62));
}

std::string FormatSize(uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f %ciB", size, kUnits[unit]);
  return text.data();
}

bool SwitchVariable(const char* name, bool if_unset) {
  const std::string text = EnvironmentVariable(name);
  if (text.empty()) return if_unset;
  const auto is = [&](const char* word) { return strcasecmp(text.c_str(), word) == 0; };
  if (std::ranges::any_of(std::array{"1", "true", "yes", "on"}, is)) return true;
  if (std::ranges::any_of(std::array{"0", "false", "no", "off"}, is)) return false;
  throw std::invalid_argument(name + (" is '" + text) + "'; expected 1 or 0");
}

uint64_t SizeVariable(const char* name, uint64_t if_unset) {
  const std::string text = EnvironmentVariable(name);
  return text.empty() ? if_unset : ParseSize(text, name);
}

double SecondsVariable(const char* name, double if_unset) {
  const std::string text = EnvironmentVariable(name);
  if (text.empty()) return if_unset;
  std::string rest = text;
  const double seconds = TakeNumber(rest);
  if (seconds > 0 && rest.empty()) return seconds;
  throw std::invalid_argument(name + (" is '" + text) + "'; expected a positive number of seconds");
}

std::string HomeDirectory() {
  if (std::string home = EnvironmentVariable("HOME"); !home.empty()) return home;
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 16384> text{};
  getpwuid_r(getuid(), &user, text.data(), text.size(), &found);
  if (found != nullptr && user.pw_dir[0] == '/') return user.pw_dir;
  throw std::runtime_error("this user has no home folder for the cache");
}

std::string AbsoluteDirectory(std::string directory) {
  if (directory == "~" || directory.starts_with("~/")) directory.replace(0, 1, HomeDirectory());
  while (directory.size() > 1 && directory.ends_with('/')) directory.pop_back();
  return std::filesystem::absolute(directory);
}

}  // namespace hotjit
