// Compares a build with a request whose files lie elsewhere. Equal requests name their folders in
// the same order, so the folders pair up, and each file is looked for under its folder's
// counterpart.
#ifndef HOTJIT_JIT_MODULE_FILE_RELOCATION_H_
#define HOTJIT_JIT_MODULE_FILE_RELOCATION_H_

#include <optional>
#include <string>
#include <vector>

#include "src/jit/module_file/format.h"
#include "src/jit/request/request.h"

namespace hotjit {

Places PlacesOf(const Request& request);
cache::Facts SummarizeWithoutPaths(Request request);

// The inputs that are to be compared wherever the library goes. Those of the toolchain are not.
cache::Inputs PickUsersInputs(const cache::Inputs& inputs, const Places& places);

// Where a file that the build saw at `path` may be now, the likeliest place first.
std::vector<std::string> Counterparts(const std::string& path, const Places& then,
                                      const Places& now);

// The library's inputs, by their present paths. FindChange tells whether they are the same.
cache::Inputs RelocateInputs(const SavedLibrary& library, const Places& now);

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_RELOCATION_H_
