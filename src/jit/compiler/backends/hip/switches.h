// Macros that a source defines before it includes HIP's headers, to configure them. Here those
// headers come before the source, in hotjit's prelude and in hiprtc, so the macros are passed
// ahead.
#ifndef HOTJIT_JIT_COMPILER_BACKENDS_HIP_SWITCHES_H_
#define HOTJIT_JIT_COMPILER_BACKENDS_HIP_SWITCHES_H_

#include <set>
#include <string>

namespace hotjit::compiler {

// Adds the names of those that `text` has a #define for, in any branch.
void FindHipSwitches(const std::string& text, std::set<std::string>& names);

}  // namespace hotjit::compiler

#endif  // HOTJIT_JIT_COMPILER_BACKENDS_HIP_SWITCHES_H_
