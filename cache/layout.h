// Where things are in a cache. An entry's place is its path relative to the versioned root.
#ifndef HOTJIT_CACHE_LAYOUT_H_
#define HOTJIT_CACHE_LAYOUT_H_

#include <functional>
#include <string>
#include <string_view>

namespace hotjit::cache {

inline constexpr size_t kHashDigits = 32;
inline constexpr std::string_view kModuleSuffix = ".so";
inline constexpr std::string_view kImportedSuffix = ".imported.so";
inline constexpr std::string_view kPreludeSuffix = ".pch";
// For a step of a build that later builds may reuse, such as one source's object file.
inline constexpr std::string_view kPartSuffix = ".part";
// Added to an entry's file name, for the file that notes which new stamps have been checked.
inline constexpr const char* kStampsSuffix = ".stamps";
// The file of UnmetConditions, in the folder of a key that has many entries.
inline constexpr const char* kUnmetConditionsName = "unmet";

bool IsHash(std::string_view text);
bool IsEntryName(std::string_view name);
// Whether an entry's name or path is that of a library that can be loaded.
inline bool IsModuleEntry(std::string_view path) { return path.ends_with(kModuleSuffix); }
// Whatever is read from the index or the journal must pass this before it is used as a path.
bool IsEntryPlace(std::string_view place);

std::string PlaceOfKey(const std::string& key);
// These take a place, or a whole path.
std::string KeyOfEntry(std::string_view path);
std::string HashOfEntry(std::string_view path);

// Gives `visit` the place of each entry, even of one whose .stamps file is all that is left.
void ForEachEntry(const std::string& root, const std::function<void(const std::string&)>& visit);

// Removes the folders that it leaves empty, too. Returns whether the entry is now gone.
bool RemoveEntry(const std::string& root, const std::string& place);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_LAYOUT_H_
