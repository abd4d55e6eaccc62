#ifndef HOTJIT_JIT_FOREIGN_ENTRY_H_
#define HOTJIT_JIT_FOREIGN_ENTRY_H_

#include <optional>

#include "cache/inputs.h"

namespace hotjit {

// Whether an entry from a remote cache or a worker holds on this machine.
struct Verdict {
  std::optional<cache::Miss> change;  // nothing, if it holds
  bool is_excused = false;            // it holds but for parts of the toolchain that are not here
};

// A machine that cannot build need not have the toolchain, but what it has of it must match.
Verdict JudgeForeignEntry(const cache::Inputs& inputs, const cache::Environment& environment,
                          bool can_build);

// Without the user's files.
cache::Inputs ToolchainPartOf(cache::Inputs inputs);

}  // namespace hotjit

#endif  // HOTJIT_JIT_FOREIGN_ENTRY_H_
