#include "src/jit/compiler/slice/toolkit_inputs.h"

#include <filesystem>

#include "src/jit/compiler/frontend/directives.h"

namespace hotjit::compiler {
namespace {

class IncludeWalk {
 public:
  explicit IncludeWalk(Session& session) : session_(session) {}

  // `beside` is the including file's folder, for a name in quotes.
  void Follow(const std::string& name, const std::string& beside) {
    if (!beside.empty() && Visit(std::filesystem::path(beside + "/" + name).lexically_normal()))
      return;
    if (!searched_.insert(name).second) return;
    for (const std::string& directory : session_.job.toolchain.gpu.include_directories) {
      if (Visit(directory + "/" + name)) return;
    }
  }

 private:
  bool Visit(const std::string& path) {
    const std::string* text = session_.recorder.Read(path);
    if (text == nullptr) return false;
    if (!visited_.insert(path).second) return true;
    for (const Directive& directive : ScanDirectives(*text)) {
      if (directive.name() != "include" || directive.words.size() < 2) continue;
      const std::string& name = directive.words[1];
      const bool is_quoted = name.starts_with('"');
      if (!is_quoted && !name.starts_with('<')) continue;
      Follow(name.substr(1, name.size() - 2), is_quoted ? cache::ParentOf(path) : "");
    }
    return true;
  }

  Session& session_;
  std::set<std::string> searched_;
  std::set<std::string> visited_;
};

}  // namespace

void RecordToolkitHeaders(Session& session, const std::set<std::string>& names) {
  IncludeWalk walk(session);
  for (const std::string& name : names) walk.Follow(name, "");
}

}  // namespace hotjit::compiler
