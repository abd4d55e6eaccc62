// Changes where a linked library looks for the libraries that it needs.
#ifndef HOTJIT_CACHE_ELF_PATHS_H_
#define HOTJIT_CACHE_ELF_PATHS_H_

#include <functional>
#include <string>
#include <vector>

namespace hotjit::cache {

// A library that exports a symbol of this name has room among its strings for new paths.
std::string NameOfRoomForPaths();

// Edits a library's run path, and those of the libraries it needs that are named by a path. Returns
// false, with the library as it was, if it has no room for that.
bool RewritePaths(std::string& library,
                  const std::function<void(std::vector<std::string>&)>& edit_run_path,
                  const std::function<std::string(const std::string&)>& move_library);

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_ELF_PATHS_H_
