#ifndef HOTJIT_JIT_COMPILER_DEVICE_DEVICE_PASS_H_
#define HOTJIT_JIT_COMPILER_DEVICE_DEVICE_PASS_H_

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "src/jit/compiler/frontend/unit_source.h"

namespace clang {
class CompilerInstance;
}

namespace hotjit::compiler {

// Clang's second pass over a GPU source, for one target. It has a thread and a session of its own,
// so it can run beside the host pass. A process runs one at a time.
class DevicePass {
 public:
  struct Settings {
    std::vector<std::string> flags;
    bool emits_object = false;  // and not assembly
    bool emits_lines = false;   // the source's, as directives. It needs no prelude of its own.
    // Sets options of LLVM's that are the whole process's, for as long as its result lives.
    std::function<std::shared_ptr<void>()> set_llvm_options = [] { return nullptr; };
    // Other texts for Clang's errors, by their IDs, where Clang's would name its own flags.
    std::map<unsigned, std::string> messages = {};
    // Called before the parse.
    std::function<void(clang::CompilerInstance&)> prepare = [](clang::CompilerInstance&) {};
  };
  // Called on the pass's thread. It may throw BuildStopped.
  using Configure = std::function<Settings(Session&)>;

  // Starts the pass. If this is destroyed unfinished, the pass ends by itself.
  DevicePass(const Session& session, const UnitSource& source, Configure configure);

  // The pass waits for this text at the end of the source: the exported instantiations, and the
  // checks of layout_checks.h.
  void SetEnding(std::string text) { ending_.set_value(std::move(text)); }
  // Waits for the code, and adds the pass's inputs and errors to `session`. Throws BuildStopped
  // after an error.
  std::string Finish(Session& session);

 private:
  std::shared_ptr<Session> session_;
  std::promise<std::string> ending_;
  std::future<std::string> code_;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_DEVICE_DEVICE_PASS_H_
