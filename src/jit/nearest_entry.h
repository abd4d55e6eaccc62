// Explains a miss by the entry that is most like the one that was wanted.
#ifndef HOTJIT_JIT_NEAREST_ENTRY_H_
#define HOTJIT_JIT_NEAREST_ENTRY_H_

#include <string>

#include "src/jit/plan.h"

namespace hotjit {

// Records the request in a new module's manifest, and names the module if the user has not.
void DescribeRequest(const Request& request, const std::string& name, const Interface& interface,
                     cache::Manifest& manifest);

// Empty if it exports nothing.
std::string NameOfFirstExport(const Interface& interface);

// Says which entry is the nearest, and how it differs. Empty if none is related to the request.
std::string CompareWithNearest(const Plan& plan, const std::string& key);

}  // namespace hotjit

#endif  // HOTJIT_JIT_NEAREST_ENTRY_H_
