// Gives a loaded library another name. The dynamic linker has no call for that, so this loads an
// empty library that has the name as its soname, and that depends on the real one.
#ifndef HOTJIT_JIT_LOADING_ALIAS_H_
#define HOTJIT_JIT_LOADING_ALIAS_H_

#include <link.h>

#include <string>

namespace hotjit {

// Throws LoadError if that fails.
void LoadAlias(const std::string& soname, const std::string& path);

// The handle of the real library, or null if `library` is no alias.
void* FollowAlias(const link_map& library);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_ALIAS_H_
