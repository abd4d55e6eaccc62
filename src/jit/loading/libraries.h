// Where the shared libraries that a module needs are on this machine.
#ifndef HOTJIT_JIT_LOADING_LIBRARIES_H_
#define HOTJIT_JIT_LOADING_LIBRARIES_H_

#include <functional>
#include <string>
#include <vector>

#include "src/jit/plan.h"

namespace hotjit {

// Gives the present path of the user's library that the linker read at another.
using Relocate = std::function<std::string(const std::string& linked_path)>;

// For an entry that another environment of Python packages may have built. It refers to both.
Relocate FollowPackages(const cache::Module& module, const Plan& plan);

// The files to try for a library that is not the user's own. None if the process has it already.
std::vector<std::string> PathsToLoad(const std::string& soname, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_LIBRARIES_H_
