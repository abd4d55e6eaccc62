#include "cache/unmet_conditions.h"

#include <algorithm>
#include <string_view>
#include <system_error>
#include <unordered_map>

#include "cache/layout.h"

namespace hotjit::cache {
namespace {

// Takes the text up to the next NUL, and that NUL, from the start of `rest`.
std::string_view TakeField(std::string_view& rest) {
  const std::string_view field = rest.substr(0, rest.find('\0'));
  rest.remove_prefix(std::min(field.size() + 1, rest.size()));
  return field;
}

// Empty after an I/O error, which examining the entry will report.
std::string TryToObserve(std::string_view subject, const Environment& environment) {
  try {
    return Observe(subject, environment).Hex();
  } catch (const std::system_error&) {
    return "";
  }
}

}  // namespace

UnmetConditions::UnmetConditions(const std::string& directory_of_key)
    : path_(directory_of_key + "/" + kUnmetConditionsName) {
  try {
    if (const std::optional<InputFile> file = InputFile::Open(path_)) read_ = file->ReadAll();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): it only saves time
  }
  const std::string check = read_.substr(0, kHashDigits);
  read_.erase(0, check.size());
  if (Digest::Of(read_).Hex() != check) read_.clear();
}

std::string UnmetConditions::RuleOut(std::vector<std::string>& names,
                                     const Environment& environment) {
  std::unordered_map<std::string_view, std::string> observed;
  std::vector<bool> is_ruled_out(names.size());
  std::string_view latest;
  for (std::string_view rest = read_; !rest.empty();) {
    const char* record = rest.data();
    const std::string_view name = TakeField(rest);
    const std::string_view expected = TakeField(rest);
    const std::string_view subject = TakeField(rest);
    const auto found = std::ranges::lower_bound(names, name);
    if (found == names.end() || *found != name || subject.empty()) continue;
    const auto [now, is_new] = observed.try_emplace(subject);
    if (is_new) now->second = TryToObserve(subject, environment);
    if (now->second.empty() || now->second == expected) continue;
    is_ruled_out[found - names.begin()] = true;
    kept_.append(record, rest.data());
    latest = name;
  }
  std::vector<std::string> left;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!is_ruled_out[i]) left.push_back(std::move(names[i]));
  }
  names = std::move(left);
  return std::string(latest);
}

void UnmetConditions::Note(const std::string& name, const Condition& condition) {
  // Entries are examined from the newest to the oldest, and the newest belongs last.
  added_.insert(0, name + '\0' + condition.expected.Hex() + '\0' + condition.subject + '\0');
}

void UnmetConditions::SaveIfChanged() const {
  if (added_.empty()) return;
  const std::string records = kept_ + added_;
  try {
    WriteFile(path_, Digest::Of(records).Hex() + records);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a read-only cache
  }
}

}  // namespace hotjit::cache
