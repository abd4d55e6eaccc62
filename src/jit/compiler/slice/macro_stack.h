#ifndef HOTJIT_JIT_COMPILER_SLICE_MACRO_STACK_H_
#define HOTJIT_JIT_COMPILER_SLICE_MACRO_STACK_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "src/jit/compiler/slice/editor.h"

namespace hotjit::compiler {

// NVRTC ignores `#pragma push_macro` and `pop_macro`. This writes directives with their effect. The
// slicer tells it of the directives in order, through every branch.
class MacroStack {
 public:
  // Returns the lines to put in place of the directive at `hash`, or nothing to leave it.
  std::string Note(const Editor& editor, size_t hash);

 private:
  struct Pushed {
    std::string witness;  // a macro that is defined if this one was
    std::set<std::string> definitions;
    size_t branch;
  };

  std::map<std::string, std::set<std::string>> definitions_;  // any of which may be in force
  std::map<std::string, std::vector<Pushed>> stacks_;
  std::vector<size_t> branches_ = {0};  // a number for each open one
  size_t last_number_ = 0;
};

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_SLICE_MACRO_STACK_H_
