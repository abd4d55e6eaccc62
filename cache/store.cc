#include "cache/store.h"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "cache/digest.h"
#include "cache/index.h"

namespace hotjit::cache {
namespace {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string HomeDirectory() {
  if (std::string home = Variable("HOME"); !home.empty()) return home;
  if (const passwd* user = getpwuid(getuid())) return user->pw_dir;
  throw std::runtime_error("this user has no home folder for the cache; set HOTJIT_CACHE_DIR");
}

// Newest first: after an edit, that is the one that holds.
std::vector<std::pair<std::string, InputFile>> OpenCandidates(const std::string& directory) {
  std::vector<std::pair<std::string, InputFile>> candidates;
  for (std::string& name : ListDirectory(directory)) {
    if (std::optional<InputFile> file = InputFile::Open(directory + "/" + name)) {
      candidates.emplace_back(std::move(name), std::move(*file));
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const auto& candidate) {
    return candidate.second.stamp().modified_ns;
  });
  return candidates;
}

}  // namespace

Store::Store(const std::string& directory)
    : root_(directory + "/v" + std::to_string(kFormatVersion)) {}

std::string Store::DefaultDirectory() {
  std::string directory = Variable("HOTJIT_CACHE_DIR");
  if (directory.starts_with("~/")) directory = HomeDirectory() + directory.substr(1);
  if (!directory.empty()) return std::filesystem::absolute(directory);
  // The XDG specification says to ignore a relative path.
  const std::string base = Variable("XDG_CACHE_HOME");
  return (base.starts_with('/') ? base : HomeDirectory() + "/.cache") + "/hotjit";
}

std::string Store::DirectoryOf(const std::string& key) const {
  return root_ + "/entries/" + key.substr(0, 2) + "/" + key;
}

Lookup Store::Find(const std::string& key, const Environment& environment) const {
  const std::string directory = DirectoryOf(key);
  std::optional<std::string> first_reason;
  for (const auto& [name, file] : OpenCandidates(directory)) {
    const std::string path = directory + "/" + name;
    if (std::optional<Manifest> manifest = ReadManifest(file); manifest && manifest->key == key) {
      if (std::optional<std::string> change = FindChange(manifest->inputs, environment)) {
        if (!first_reason) first_reason = std::move(change);
        continue;
      }
      if (auto entry = ReadEntry(file, std::move(*manifest), name.substr(0, name.find('.')))) {
        return {StoredEntry{path, std::move(*entry)}, ""};
      }
    }
    // An I/O error would have thrown, so it is the content that is bad.
    unlink(path.c_str());
    if (!first_reason) first_reason = "the cached entry was damaged";
  }
  return {std::nullopt, first_reason.value_or("not in the cache")};
}

std::string Store::Publish(const Entry& entry) const {
  const std::string bytes = Encode(entry);
  const std::string directory = DirectoryOf(entry.manifest.key);
  // dlopen of a path that it has seen returns the old library, so the content picks the name.
  std::string path = directory + "/" + Digest::Of(bytes).Hex() +
                     (entry.manifest.kind == "module" ? ".so" : ".pch");
  // There is no fsync: after a power cut the checksum fails, and the entry is built again.
  const ScratchDirectory scratch(scratch_parent());
  WriteFile(scratch.path() + "/entry", bytes);
  MakePrivateDirectories(directory);
  std::filesystem::rename(scratch.path() + "/entry", path);
  Index(root_).Add(path, entry.manifest, bytes.size());
  return path;
}

void Store::NoteHit(const std::string& path) const { Index(root_).NoteHit(path); }

}  // namespace hotjit::cache
