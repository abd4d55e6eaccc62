// A module has the paths of the user's shared libraries written into it. Where those have moved, it
// is loaded from a copy that has the new paths.
#ifndef HOTJIT_JIT_LOADING_MOVED_LIBRARIES_H_
#define HOTJIT_JIT_LOADING_MOVED_LIBRARIES_H_

#include <functional>
#include <optional>
#include <string>

#include "src/jit/plan.h"

namespace hotjit {

// `follow` gives the present path of a file or a folder. Throws LoadError if the entry has no room
// for the new paths.
void FollowLibraries(cache::Entry& entry,
                     const std::function<std::string(const std::string&)>& follow);

// For a hit that another environment of Python packages may have built. Throws likewise.
void FollowPackages(cache::Module& module, const Plan& plan);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_MOVED_LIBRARIES_H_
