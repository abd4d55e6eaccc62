#ifndef HOTJIT_JIT_COMPILER_PARTS_PART_COMPILER_H_
#define HOTJIT_JIT_COMPILER_PARTS_PART_COMPILER_H_

#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>

#include "src/jit/compiler/parts/part.h"

namespace hotjit::compiler {

// Runs the stages up to the link, for one part at a time. It keeps only the last part's ASTs, which
// take a while to free.
class PartCompiler {
 public:
  // Each part has a session of its own. After a failure, its errors are added to `module`'s.
  explicit PartCompiler(Session& module) : module_(module) {}

  // These throw BuildStopped after an error.
  Part Compile(const PartPlan& plan);
  const Units& Parse(const PartPlan& plan);
  // The device code of a part with one GPU unit, whether or not its kernels are lazy.
  CompiledHalf CompileDeviceCode(const PartPlan& plan);

  // The files that the last part read.
  cache::InputRecorder& recorder() { return last_->session.recorder; }

 private:
  struct Attempt {
    Session session;
    Units units = {};
    Part part = {};  // as far as the stages have filled it in
  };

  // Tries again with fewer shortcuts, if they may have caused a failure.
  void Run(const PartPlan& plan, llvm::function_ref<void(Session&, Units&, Part&)> stages);

  Session& module_;
  std::unique_ptr<Attempt> last_;
};

// Whether a failed build is worth trying again without the part's dormant code.
bool MayBlameDormantCode(const Part& part, const Session& failed);

// Gives generated files the numbers that the part's units have in the module.
std::vector<NamedText> Renumber(std::vector<NamedText> generated_sources, const PartPlan& plan);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_PARTS_PART_COMPILER_H_
