#include "src/jit/batch/user_files.h"

#include <climits>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "cache/files.h"
#include "src/jit/request/directives.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBetweenNames = " \t\r\n\"'<>(),=\\#";

bool IsInstalled(const std::string& path, const cache::Environment& environment) {
  return cache::IsToolchainPath(path) ||
         std::ranges::any_of(environment.roots, [&](const auto& root) {
           return root.first != kPackagesRoot && cache::IsUnder(path, root.second);
         });
}

bool IsUserDirectory(const std::string& directory, const cache::Environment& environment) {
  // The compiler treats a toolkit's folder specially.
  return !IsInstalled(directory, environment) && !HoldsGpuToolkit(directory);
}

bool IsUserObject(const std::string& link_flag, const cache::Environment& environment) {
  // A shared library must stay where it is, since the module finds it there when it loads.
  return link_flag.starts_with('/') && (link_flag.ends_with(".o") || link_flag.ends_with(".a")) &&
         !IsInstalled(link_flag, environment);
}

// Calls `visit` with the rest of `text` after each `word` in it.
void ForEachAfter(std::string_view word, std::string_view text, const auto& visit) {
  for (size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    visit(text.substr(at + word.size()));
  }
}

// The name in the quotes or angle brackets that `text` starts with.
struct SpelledName {
  std::string name;
  bool is_quoted = false;
};

std::optional<SpelledName> NameAtStartOf(std::string_view text) {
  // An operator's operand is in parentheses, and the quotes in an asm string are escaped.
  text.remove_prefix(std::min(text.find_first_not_of(" \t(\\"), text.size()));
  if (!text.starts_with('"') && !text.starts_with('<')) return std::nullopt;
  const std::string_view name = text.substr(1, PATH_MAX);
  return SpelledName{std::string(name.substr(0, name.find_first_of("\">\\\n"))), text[0] == '"'};
}

class Collector {
 public:
  explicit Collector(const Job& job) : job_(job) {}

  UserFiles Collect() {
    const Request& request = job_.request;
    for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
      for (const std::string& flag : flags->search_paths)
        AddSearchPath(DirectoryOfSearchPath(flag));
    }
    for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) AddFlags(*flags);
    for (const Unit& unit : request.units) {
      // The text is in the request, but a header beside it may include it again.
      if (!unit.path.empty()) AddFile(Moved(unit.path));
      const std::string beside = unit.path.empty() ? "" : cache::ParentOf(unit.path);
      for (const NamedText& part : unit.parts) Scan(part.text, beside);
    }
    for (const std::string& flag : request.link_flags) {
      if (IsUserObject(flag, job_.toolchain.environment)) {
        AddFile(Moved(flag));
      } else if (flag != "-fopenmp") {
        result_.is_certain = false;
      }
    }
    GuessComputedNames();
    return std::move(result_);
  }

 private:
  const std::string& Moved(const std::string& path) {
    return *result_.moved_paths.insert(path).first;
  }

  // Copies the folders and links on the way to `path`. Returns where it leads, if anywhere.
  std::optional<std::string> Walk(const std::string& path) {
    fs::path place = "/";
    for (const fs::path& component : fs::path(path).relative_path()) {
      if (component.empty() || component == ".") continue;
      place = component == ".." ? place.parent_path() : place / component;
      if (result_.tree.directories.contains(place)) continue;
      std::error_code error;
      if (fs::is_symlink(place, error)) {
        const std::string link = std::exchange(place, fs::canonical(place, error));
        if (error) return std::nullopt;
        result_.tree.links[link] = place;
      }
      const fs::file_status status = fs::status(place, error);
      if (!fs::exists(status)) return std::nullopt;
      if (fs::is_directory(status)) result_.tree.directories.insert(place);
    }
    return place;
  }

  // Null unless `path` is a file.
  const std::string* AddFile(const std::string& path) {
    const std::optional<std::string> place = Walk(path);
    if (!place) return nullptr;
    auto known = result_.tree.files.find(*place);
    if (known == result_.tree.files.end()) {
      const std::optional<cache::InputFile> file = cache::InputFile::Open(*place);
      if (!file) return nullptr;
      known = result_.tree.files.emplace(*place, file->ReadAll()).first;
    }
    return &known->second;
  }

  void AddHeader(const std::string& path) {
    const std::string* text = AddFile(path);
    if (text == nullptr) return;
    const std::string beside = RealPath(cache::ParentOf(path) + "/");
    if (scanned_.emplace(text, beside).second) Scan(*text, beside);
  }

  void AddSearchPath(const std::string& directory) {
    if (!IsUserDirectory(directory, job_.toolchain.environment) ||
        !search_paths_.insert(directory).second) {
      return;
    }
    Walk(Moved(directory));
    // The system's headers look for "sys/..." and the like here, and the entry records the answer.
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory, ignored)) {
      if (entry.is_directory(ignored)) Walk(entry.path());
    }
  }

  void AddFlags(const HostFlags& flags) {
    for (const std::string& flag : flags.macros) NotePossibleNames(flag);
    for (const std::string& header : flags.forced_includes) {
      if (!header.starts_with('/')) {
        AddName(header, "");
      } else if (!IsInstalled(header, job_.toolchain.environment)) {
        AddHeader(Moved(header));
      }
    }
  }

  // Every match is taken, since #include_next may want a later one.
  void AddName(const std::string& name, const std::string& beside) {
    if (name.starts_with('/')) {
      result_.is_certain = false;  // the copy is elsewhere, where this name does not lead
      return;
    }
    if (!beside.empty()) AddHeader(beside + "/" + name);
    if (!searched_.insert(name).second) return;
    for (const std::string& directory : search_paths_) AddHeader(directory + "/" + name);
  }

  void NotePossibleNames(std::string_view text) {
    if (text.find('.') == std::string_view::npos) return;
    for (std::string& word : Split(text, kBetweenNames)) {
      if (fs::path(word).has_extension()) possible_names_.insert(std::move(word));
    }
  }

  // Returns false if `operand` spells no name, so that macros must compute it.
  bool AddSpelledName(std::string_view operand, const std::string& beside) {
    const std::optional<SpelledName> spelled = NameAtStartOf(operand);
    if (spelled) AddName(spelled->name, spelled->is_quoted ? beside : "");
    return spelled.has_value();
  }

  void AddFilesOf(const Directive& directive, const std::string& beside) {
    bool computes_name = false;
    const auto add = [&](std::string_view operand) {
      if (operand.starts_with("_next")) operand.remove_prefix(5);
      computes_name |= !AddSpelledName(operand, beside);
    };
    if (IsOneOf(directive.name(), {"include", "include_next", "import", "embed"}))
      add(directive.operand());
    ForEachAfter("__has_include", directive.text, add);
    ForEachAfter("__has_embed", directive.text, add);
    if (computes_name) {
      result_.is_certain = false;
      computing_directories_.insert(beside);
    }
    if (computes_name || directive.name() == "define") NotePossibleNames(directive.text);
  }

  void AddAssemblerFile(std::string_view operand, const std::string& beside) {
    const std::optional<SpelledName> spelled = NameAtStartOf(operand);
    if (!spelled) return;
    // A macro supplies an empty name's text. And the assembler looks first in the working
    // directory, which is not copied.
    if (spelled->name.empty() || cache::StampOf(spelled->name)) {
      result_.is_certain = false;
    } else {
      AddName(spelled->name, beside);
    }
  }

  void Scan(std::string_view text, const std::string& beside) {
    // A file too many costs little. The second reading covers text that the build's flags make the
    // compiler read otherwise, such as R"( in C.
    for (const Reading reading : {Reading::kAsCompiler, Reading::kLineByLine}) {
      DirectiveScanner scanner(text, reading);
      while (const std::optional<Directive> directive = scanner.Next())
        AddFilesOf(*directive, beside);
    }
    for (const std::string_view word : {".incbin", ".include"}) {
      ForEachAfter(word, text, [&](std::string_view rest) { AddAssemblerFile(rest, beside); });
    }
  }

  // For "#include MACRO": whatever some macro holds that looks like a file's name.
  void GuessComputedNames() {
    for (size_t tried = 0; tried != computing_directories_.size() * possible_names_.size();) {
      tried = computing_directories_.size() * possible_names_.size();
      for (const std::string& beside : computing_directories_) {
        for (const std::string& name : possible_names_) AddName(name, beside);
      }
    }
  }

  const Job& job_;
  UserFiles result_;
  std::set<std::string> search_paths_;
  std::set<std::string> searched_;
  std::set<std::pair<const std::string*, std::string>> scanned_;
  std::set<std::string> possible_names_;
  std::set<std::string> computing_directories_;
};

}  // namespace

void FileTree::WriteUnder(const std::string& root) const {
  const auto inside = [&](const std::string& path) {
    if (!path.starts_with('/') || fs::path(path).lexically_normal().string() != path) {
      throw std::runtime_error("'" + path + "' is not a plain, absolute path");
    }
    return root + path;
  };
  for (const std::string& path : directories) cache::MakePrivateDirectories(inside(path));
  for (const auto& [path, content] : files) {
    cache::MakePrivateDirectories(cache::ParentOf(inside(path)));
    cache::WriteFile(inside(path), content);
  }
  for (const auto& [path, target] : links) fs::create_symlink(inside(target), inside(path));
}

UserFiles CollectUserFiles(const Job& job) { return Collector(job).Collect(); }

}  // namespace hotjit
