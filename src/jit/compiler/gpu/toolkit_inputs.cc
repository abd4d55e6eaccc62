#include "src/jit/compiler/gpu/toolkit_inputs.h"

#include <filesystem>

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
    for (size_t hash = text->find('#'); hash != std::string::npos;
         hash = text->find('#', hash + 1)) {
      llvm::StringRef rest = llvm::StringRef(*text).substr(hash + 1).ltrim(" \t");
      if (!rest.consume_front("include")) continue;
      rest = rest.ltrim(" \t");
      const bool is_quoted = rest.consume_front("\"");
      if (!is_quoted && !rest.consume_front("<")) continue;
      Follow(rest.substr(0, rest.find_first_of("\">\n")).str(),
             is_quoted ? path.substr(0, path.rfind('/')) : "");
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
