#include "cache/layout.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "cache/files.h"

namespace hotjit::cache {
namespace {

constexpr size_t kKeyOffset = std::string_view("entries/00/").size();

bool HoldsAnEntry(const std::string& directory) {
  std::error_code error;
  for (std::filesystem::directory_iterator next(directory, error), end; next != end;
       next.increment(error)) {
    if (IsEntryName(next->path().filename().native())) return true;
  }
  return false;
}

}  // namespace

bool IsHash(std::string_view text) {
  const auto is_digit = [](char letter) {
    return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'f');
  };
  return text.size() == kHashDigits && std::ranges::all_of(text, is_digit);
}

bool IsEntryName(std::string_view name) {
  if (!IsHash(name.substr(0, kHashDigits))) return false;
  name.remove_prefix(kHashDigits);
  return name == kModuleSuffix || name == kImportedSuffix || name == kPreludeSuffix ||
         name == kPartSuffix;
}

bool IsEntryPlace(std::string_view place) {
  if (place.size() <= kKeyOffset + kHashDigits) return false;
  const std::string key(place.substr(kKeyOffset, kHashDigits));
  return IsHash(key) && place.starts_with(PlaceOfKey(key) + "/") &&
         IsEntryName(place.substr(kKeyOffset + kHashDigits + 1));
}

std::string PlaceOfKey(const std::string& key) { return "entries/" + key.substr(0, 2) + "/" + key; }

std::string KeyOfEntry(std::string_view path) {
  return std::string(path.substr(path.rfind('/') - kHashDigits, kHashDigits));
}

std::string HashOfEntry(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1, kHashDigits));
}

void ForEachEntry(const std::string& root, const std::function<void(const std::string&)>& visit) {
  for (const std::string& digits : ListDirectory(root + "/entries")) {
    for (const std::string& key : ListDirectory(root + "/entries/" + digits)) {
      const std::string folder = "entries/" + digits + "/" + key + "/";
      std::string previous;
      for (std::string name : ListDirectory(root + "/" + folder)) {
        if (name.ends_with(kStampsSuffix)) name.resize(name.rfind('.'));
        if (name != previous && IsEntryPlace(folder + name)) visit(folder + name);
        previous = std::move(name);
      }
    }
  }
}

bool RemoveEntry(const std::string& root, const std::string& place) {
  const std::string path = root + "/" + place;
  if (unlink(path.c_str()) != 0 && StampOf(path)) return false;
  unlink((path + kStampsSuffix).c_str());
  const std::string conditions = ParentOf(path) + "/" + kUnmetConditionsName;
  if (StampOf(conditions) && !HoldsAnEntry(ParentOf(path))) unlink(conditions.c_str());
  if (rmdir(ParentOf(path).c_str()) == 0) rmdir(ParentOf(ParentOf(path)).c_str());
  return true;
}

}  // namespace hotjit::cache
