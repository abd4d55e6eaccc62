#include "cache/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>

namespace hotjit::cache {
namespace {

// The coarsest file systems keep time in steps of two seconds.
constexpr int64_t kTooRecentNs = 2'000'000'000;

Stamp IfTrustworthy(const Stamp& stamp) {
  return NowNs() - stamp.changed_ns < kTooRecentNs ? Stamp{} : stamp;
}

bool IsUnder(const std::string& path, const std::string& directory) {
  return path.starts_with(directory) &&
         (path.size() == directory.size() || path[directory.size()] == '/');
}

std::string Abbreviate(const std::string& path, const Environment& environment) {
  std::string shortest = path;
  size_t innermost = 0;
  for (const auto& [name, directory] : environment.roots) {
    if (directory.size() <= innermost || !IsUnder(path, directory)) continue;
    innermost = directory.size();
    shortest = name + path.substr(innermost);
  }
  return shortest;
}

std::string Expand(const std::string& path, const Environment& environment) {
  if (!path.starts_with('$')) return path;
  for (const auto& [name, directory] : environment.roots) {
    if (IsUnder(path, name)) return directory + path.substr(name.size());
  }
  return path;
}

std::optional<std::string> FindFileChange(const FileInput& file, const Environment& environment) {
  const std::string path = Expand(file.path, environment);
  if (StampOf(path) == file.stamp) return std::nullopt;
  const std::optional<InputFile> now = InputFile::Open(path);
  if (!now) return "'" + path + "' is gone";
  if (Digest::Of(now->ReadAll()) != file.content) return "'" + path + "' changed";
  return std::nullopt;
}

std::optional<std::string> FindNewFile(const AbsentInputs& absent, const Environment& environment) {
  const std::string directory = Expand(absent.directory, environment) + "/";
  const std::optional<Stamp> stamp = StampOf(directory);
  if (!stamp || stamp == absent.stamp) return std::nullopt;
  for (const std::string& name : absent.names) {
    if (StampOf(directory + name)) return "'" + directory + name + "' is new";
  }
  return std::nullopt;
}

}  // namespace

int64_t NowNs() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::optional<std::string> FindChange(const Inputs& inputs, const Environment& environment) {
  for (const auto& [tool, identity] : inputs.tools) {
    const auto current = environment.tools.find(tool);
    if (current == environment.tools.end() || current->second != identity) {
      return "the " + tool + " changed";
    }
  }
  for (const FileInput& file : inputs.files) {
    if (auto change = FindFileChange(file, environment)) return change;
  }
  for (const AbsentInputs& absent : inputs.absent) {
    if (auto change = FindNewFile(absent, environment)) return change;
  }
  return std::nullopt;
}

const std::string* InputRecorder::Read(const std::string& path) {
  if (const auto known = contents_.find(path); known != contents_.end()) return &known->second;
  if (absent_.contains(path)) return nullptr;
  const std::optional<InputFile> file = InputFile::Open(path);
  if (!file) {
    // A folder that has a header's name is no header, now or later.
    if (errno != EISDIR) NoteAbsent(path);
    return nullptr;
  }
  const Stamp stamp = IfTrustworthy(file->stamp());
  const std::string& content = contents_[path] = file->ReadAll();
  files_.push_back({Abbreviate(path, environment_), stamp, Digest::Of(content)});
  return &content;
}

void InputRecorder::NoteReadByTool(const std::string& path, int64_t build_started_ns) {
  const size_t known = files_.size();
  Read(path);
  const std::optional<Stamp> stamp = StampOf(path);
  if (files_.size() > known && (!stamp || stamp->changed_ns >= build_started_ns)) {
    files_.back().stamp = {};
    files_.back().content = {};
  }
}

void InputRecorder::Include(const Inputs& inputs) {
  for (const FileInput& file : inputs.files) {
    const auto [known, is_new] = included_files_.emplace(file.path, file);
    if (!is_new && known->second.content != file.content) files_.push_back(file);
  }
  for (const AbsentInputs& absent : inputs.absent) {
    const auto [known, is_new] = included_absent_.emplace(absent.directory, absent);
    if (is_new) continue;
    AbsentInputs& merged = known->second;
    if (merged.stamp != absent.stamp) merged.stamp = {};
    merged.names.insert(merged.names.end(), absent.names.begin(), absent.names.end());
    std::ranges::sort(merged.names);
    merged.names.erase(std::unique(merged.names.begin(), merged.names.end()), merged.names.end());
  }
}

Inputs InputRecorder::Finish() const {
  Inputs inputs;
  inputs.tools = environment_.tools;
  // The build's own files go first: they are the likeliest to have changed.
  for (const FileInput& file : files_) {
    const auto twin = included_files_.find(file.path);
    if (twin == included_files_.end() || twin->second.content != file.content) {
      inputs.files.push_back(file);
    }
  }
  for (const auto& [path, file] : included_files_) inputs.files.push_back(file);

  std::map<std::string, std::vector<std::string>> names_by_directory;
  for (const std::string& path : absent_) {
    const size_t slash = path.find_last_of('/');
    names_by_directory[path.substr(0, slash)].push_back(path.substr(slash + 1));
  }
  for (auto& [directory, names] : names_by_directory) {
    // The stamp vouches only for names that are still absent after it was taken.
    Stamp stamp = IfTrustworthy(StampOf(directory + "/").value_or(Stamp{}));
    for (const std::string& name : names) {
      struct stat status{};
      if (lstat((directory + "/" + name).c_str(), &status) == 0) stamp = {};
    }
    inputs.absent.push_back({Abbreviate(directory, environment_), stamp, std::move(names)});
  }
  for (const auto& [directory, absent] : included_absent_) inputs.absent.push_back(absent);
  return inputs;
}

}  // namespace hotjit::cache
