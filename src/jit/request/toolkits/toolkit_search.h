#ifndef HOTJIT_JIT_REQUEST_TOOLKITS_TOOLKIT_SEARCH_H_
#define HOTJIT_JIT_REQUEST_TOOLKITS_TOOLKIT_SEARCH_H_

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "cache/files.h"
#include "src/jit/request/toolkits/toolchain.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {

inline bool Exists(const std::string& path) { return cache::StampOf(path).has_value(); }

// Empty if no folder has it.
inline std::string FindIn(const std::vector<std::string>& directories, const std::string& name) {
  for (const std::string& directory : directories) {
    if (Exists(directory + "/" + name)) return directory + "/" + name;
  }
  return "";
}

// The folder above the "bin" that holds a program on PATH. Empty if there is none.
inline std::string InstallationOf(const std::string& program) {
  const std::string path = FindIn(Split(EnvironmentVariable("PATH"), ":"), program);
  return path.empty() ? "" : std::filesystem::path(RealPath(path)).parent_path().parent_path();
}

// The entries of `parent` that are named `prefix` and a version, such as "cuda-13.1", newest first.
inline std::vector<std::string> VersionedFolders(const std::string& parent,
                                                 const std::string& prefix) {
  std::vector<std::string> paths;
  for (const std::string& name : cache::ListDirectory(parent)) {
    if (name.starts_with(prefix) && name.find_first_of("0123456789") == prefix.size())
      paths.push_back(parent + "/" + name);
  }
  std::ranges::sort(paths, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) > 0;
  });
  return paths;
}

// Tries folders until one is a complete toolkit, and remembers what the others lack.
class ToolkitSearch {
 public:
  // `complete` fills in the rest of a toolkit, or names a file that it lacks.
  explicit ToolkitSearch(std::optional<std::string> (*complete)(GpuToolkit&))
      : complete_(complete) {}

  bool Try(GpuToolkit (*lay_out)(const std::string&), const std::string& root) {
    if (root.empty() || !Exists(root)) return false;
    found_ = lay_out(root);
    const std::optional<std::string> missing = complete_(found_);
    if (missing) shortcomings_ += "\n  " + root + " lacks " + *missing;
    return !missing;
  }

  const GpuToolkit& found() const { return found_; }
  const std::string& shortcomings() const { return shortcomings_; }

 private:
  std::optional<std::string> (*complete_)(GpuToolkit&);
  GpuToolkit found_;
  std::string shortcomings_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_TOOLKITS_TOOLKIT_SEARCH_H_
