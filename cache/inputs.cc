#include "cache/inputs.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "cache/elf_file.h"

namespace hotjit::cache {
namespace {

// The coarsest file systems keep time in steps of two seconds.
constexpr int64_t kTooRecentNs = 2'000'000'000;

// On finer file systems, file times lag the clock by up to one tick of the kernel.
constexpr int64_t kClockTickNs = 10'000'000;

Stamp IfTrustworthy(const Stamp& stamp) { return IsTrustworthy(stamp) ? stamp : Stamp{}; }

bool MayHaveChangedSince(const Stamp& stamp, int64_t time_ns) {
  const bool is_coarse = stamp.changed_ns % kNsPerSecond == 0;
  return stamp.changed_ns >= time_ns - (is_coarse ? kTooRecentNs : kClockTickNs);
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

std::string Anchored(const std::string& path) {
  return path.starts_with('/') || path.starts_with("./") ? path : "./" + path;
}

// The first letter of a Condition's subject. Those for files are in the order of Aspect.
constexpr std::string_view kFileLetters = "cif";
constexpr char kAbsentLetter = 'a';
constexpr char kToolLetter = 't';

Condition ConditionOf(const FileInput& file) {
  return {kFileLetters[static_cast<size_t>(file.aspect)] + file.path, file.content};
}

// Nothing if it cannot be read.
std::optional<Digest> DigestOf(const std::string& path, Aspect aspect) {
  const std::optional<InputFile> file = InputFile::Open(path);
  if (aspect == Aspect::kIsFolder) return Digest::Of(file ? "file" : "no file");
  if (!file) return std::nullopt;
  if (aspect == Aspect::kContent) return Digest::Of(file->ReadAll());
  return Digest::Of(ReadDynamicNames(*file));
}

std::optional<Miss> FindToolChange(const Inputs& inputs, const Environment& environment) {
  for (const auto& [tool, identity] : inputs.tools) {
    const auto current = environment.tools.find(tool);
    const bool is_gone = current == environment.tools.end();
    if (!is_gone && current->second == identity) continue;
    return Miss{"tool changed",
                "the " + tool + (is_gone ? " that built the entry is not installed" : " changed"),
                {kToolLetter + tool, Digest::Of(identity)}};
  }
  return std::nullopt;
}

// The files whose stamps are not the recorded ones, and whose content must therefore decide.
class Suspects {
 public:
  void Add(std::string path, const Stamp& stamp, const FileInput& recorded) {
    stamps_.append(path).append(reinterpret_cast<const char*>(&stamp), sizeof stamp);
    are_trustworthy_ = are_trustworthy_ && IsTrustworthy(stamp);
    files_.emplace_back(std::move(path), &recorded);
  }

  std::optional<Miss> FindChange(const std::string& stamps_path) const {
    if (files_.empty()) return std::nullopt;
    const std::string summary = Digest::Of(stamps_).Hex();
    const std::optional<InputFile> noted = InputFile::Open(stamps_path);
    if (noted && noted->Read(0, summary.size()) == summary) return std::nullopt;
    for (const auto& [path, recorded] : files_) {
      const std::optional<Digest> now = DigestOf(path, recorded->aspect);
      if (!now) return Miss{kFileGone, "'" + path + "' cannot be read", ConditionOf(*recorded)};
      if (now != recorded->content) {
        return Miss{"file changed", "'" + path + "' changed", ConditionOf(*recorded)};
      }
    }
    try {
      if (are_trustworthy_ && !stamps_path.empty()) WriteFile(stamps_path, summary);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a read-only cache
    }
    return std::nullopt;
  }

 private:
  std::vector<std::pair<std::string, const FileInput*>> files_;
  std::string stamps_;
  bool are_trustworthy_ = true;
};

std::optional<Miss> FindNewFile(const AbsentInputs& absent, const Environment& environment,
                                Scope scope) {
  const std::string directory = Expand(absent.directory, environment) + "/";
  const std::optional<Stamp> stamp = StampOf(directory);
  if (!stamp || stamp == absent.stamp) return std::nullopt;
  for (const std::string& name : absent.names.Split()) {
    if (scope != Scope::kEverything && IsToolchainPath(absent.directory + "/" + name)) continue;
    if (!StampOf(directory + name)) continue;
    return Miss{"new file",
                "'" + directory + name + "' is new",
                {kAbsentLetter + absent.directory + "/" + name, Digest::Of("absent")}};
  }
  return std::nullopt;
}

}  // namespace

bool IsTrustworthy(const Stamp& stamp) { return stamp.changed_ns <= NowNs() - kTooRecentNs; }

std::string Expand(const std::string& path, const Environment& environment) {
  if (!path.starts_with('$')) return path;
  for (const auto& [name, directory] : environment.roots) {
    if (IsUnder(path, name)) return directory + path.substr(name.size());
  }
  return path;
}

std::string ChangedFileOf(const Miss& miss, const Environment& environment) {
  const std::string& subject = miss.unmet.subject;
  return subject.starts_with(kFileLetters[0]) ? Expand(subject.substr(1), environment) : "";
}

Digest Observe(std::string_view subject, const Environment& environment) {
  const std::string name(subject.substr(1));
  if (subject[0] == kToolLetter) {
    const auto tool = environment.tools.find(name);
    return Digest::Of(tool == environment.tools.end() ? "" : tool->second);
  }
  const std::string path = Expand(name, environment);
  if (subject[0] == kAbsentLetter) return Digest::Of(StampOf(path) ? "present" : "absent");
  const auto aspect = static_cast<Aspect>(kFileLetters.find(subject[0]));
  return DigestOf(path, aspect).value_or(Digest::Of("a file that cannot be read"));
}

bool IsToolchainPath(const std::string& path) {
  const std::string plain = std::filesystem::path(path).lexically_normal();
  // Python packages live inside system folders and inside conda's toolkit, and are the user's.
  if (plain.find("-packages/") != std::string::npos) return false;
  if (path.starts_with('$')) return true;
  for (const char* folder : {"/usr/include", "/usr/local/include", "/usr/lib", "/usr/lib64", "/lib",
                             "/lib64", "/include", "/opt/rh"}) {
    if (IsUnder(plain, folder)) return true;
  }
  return plain.starts_with("/usr/") && plain.find("-linux") < plain.find('/', 5);
}

std::optional<Miss> FindChange(const Inputs& inputs, const Environment& environment, Scope scope,
                               const std::string& stamps_path) {
  const bool is_strict = scope == Scope::kEverything;
  if (auto change = FindToolChange(inputs, environment); change && is_strict) return change;
  std::vector<const FileInput*> files;
  std::vector<std::string> paths;
  for (const FileInput& file : inputs.files) {
    if (!is_strict && (file.aspect == Aspect::kInterface || IsToolchainPath(file.path))) continue;
    files.push_back(&file);
    paths.push_back(Expand(file.path, environment));
  }
  const std::vector<std::optional<Stamp>> stamps = StampsOf(paths);
  Suspects suspects;
  for (size_t i = 0; i < files.size(); ++i) {
    const auto& [file, path, stamp] = std::tie(*files[i], paths[i], stamps[i]);
    if (!stamp && is_strict && file.aspect != Aspect::kIsFolder) {
      return Miss{kFileGone, "'" + path + "' is gone", ConditionOf(file)};
    }
    if (stamp && stamp != file.stamp) suspects.Add(path, *stamp, file);
  }
  if (auto change = suspects.FindChange(stamps_path)) return change;
  for (const AbsentInputs& absent : inputs.absent) {
    if (auto change = FindNewFile(absent, environment, scope)) return change;
  }
  return std::nullopt;
}

const std::string* InputRecorder::Read(const std::string& given_path) {
  const std::string path = Anchored(given_path);
  if (const auto known = contents_.find(path); known != contents_.end()) return &known->second;
  if (absent_.contains(path)) return nullptr;
  const std::optional<InputFile> file = InputFile::Open(path);
  if (!file) {
    errno == EISDIR ? NoteFolder(path) : NoteAbsent(path);
    return nullptr;
  }
  const Stamp stamp = IfTrustworthy(file->stamp());
  const std::string& content = contents_[path] = file->ReadAll();
  files_.push_back({Abbreviate(path, environment_), stamp, Digest::Of(content)});
  return &content;
}

void InputRecorder::NoteAbsent(const std::string& path) { absent_.insert(Anchored(path)); }

void InputRecorder::NoteReadByTool(const std::string& given_path, int64_t build_started_ns,
                                   Aspect aspect) {
  const std::string path = Anchored(given_path);
  if (!noted_.insert(path).second) return;
  FileInput& file = files_.emplace_back(FileInput{Abbreviate(path, environment_), {}, {}, aspect});
  const std::optional<Digest> digest = DigestOf(path, aspect);
  const std::optional<Stamp> stamp = StampOf(path);
  if (!digest || !stamp || MayHaveChangedSince(*stamp, build_started_ns)) return;
  file.stamp = IfTrustworthy(*stamp);
  file.content = *digest;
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
    if (merged.names.text() == absent.names.text()) continue;
    const std::vector<std::string> names =
        NameList(merged.names.text() + absent.names.text()).Split();
    merged.names = {};
    for (const std::string& name : std::set(names.begin(), names.end())) merged.names.Add(name);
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

  std::map<std::string, NameList> names_by_directory;
  for (const std::string& path : absent_) {
    const size_t slash = path.find_last_of('/');
    names_by_directory[path.substr(0, slash)].Add(path.substr(slash + 1));
  }
  for (auto& [directory, names] : names_by_directory) {
    // A lookup trusts an unchanged stamp to mean that the names are still absent. So the stamp is
    // dropped if one of them has appeared since the build looked.
    Stamp stamp = IfTrustworthy(StampOf(directory + "/").value_or(Stamp{}));
    for (const std::string& name : names.Split()) {
      struct stat status{};
      if (lstat((directory + "/" + name).c_str(), &status) == 0) stamp = {};
    }
    inputs.absent.push_back({Abbreviate(directory, environment_), stamp, std::move(names)});
  }
  for (const auto& [directory, absent] : included_absent_) inputs.absent.push_back(absent);
  return inputs;
}

}  // namespace hotjit::cache
