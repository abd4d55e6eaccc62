// Whether an entry that another machine built is valid on this one.
#ifndef HOTJIT_CACHE_FOREIGN_INPUTS_H_
#define HOTJIT_CACHE_FOREIGN_INPUTS_H_

#include <optional>

#include "cache/inputs.h"

namespace hotjit::cache {

struct ForeignCheck {
  std::optional<Miss> change;  // nothing, if the entry is valid here
  // Parts of the entry's toolchain are absent here, and were left out of the comparison.
  bool skipped_absent_tools = false;
};

// Compares what an entry was built from with this machine's files and tools. A machine that cannot
// build need not have the toolchain, but what it has of it must match.
ForeignCheck CheckForeignInputs(const Inputs& inputs, const Environment& environment,
                                bool can_build);

// Leaves out the user's files.
Inputs ToolchainPartOf(Inputs inputs);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_FOREIGN_INPUTS_H_
