#ifndef HOTJIT_JIT_LOADING_USER_LIBRARIES_H_
#define HOTJIT_JIT_LOADING_USER_LIBRARIES_H_

#include <string>

namespace hotjit {

// The file to load for `soname`. Empty if this machine has it neither on LD_LIBRARY_PATH nor where
// it was at link time; then the search is left to the dynamic linker.
std::string FindUserLibrary(const std::string& soname, const std::string& linked_path);

// The dynamic linker knows a library by its soname alone, so the first of a name serves the whole
// process. This loads the one at `linked_path`, and throws LoadRefused if another has its name.
void LoadUserLibrary(const std::string& soname, const std::string& linked_path);

}  // namespace hotjit

#endif  // HOTJIT_JIT_LOADING_USER_LIBRARIES_H_
