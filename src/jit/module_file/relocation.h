// Compares a build with a request whose files lie elsewhere. Equal requests name their folders in
// the same order, so the folders pair up, and each file is looked for under its folder's
// counterpart.
#ifndef HOTJIT_JIT_MODULE_FILE_RELOCATION_H_
#define HOTJIT_JIT_MODULE_FILE_RELOCATION_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "src/jit/module_file/format.h"
#include "src/jit/request/request.h"

namespace hotjit {

Places PlacesOf(const Request& request);
cache::Facts SummarizeWithoutPaths(Request request);

// The inputs that are to be compared wherever the library goes. Those of the toolchain are not.
cache::Inputs PickUsersInputs(const cache::Inputs& inputs, const Places& places);

// It refers to the library.
class Relocation {
 public:
  Relocation(const SavedLibrary& library, const Request& request);

  // Where a file that the build saw at `recorded` most likely is now.
  std::string Follow(const std::string& recorded) const;
  // Says why the request might read other files than the build did.
  std::optional<std::string> FindChange();
  // The library's inputs, by their present paths.
  cache::Inputs Inputs();

 private:
  struct Route {
    std::string root;  // as it is now
    std::string rest;
  };

  std::optional<std::string> FindOtherLibrary() const;
  std::string ExpandPackages(const std::string& recorded) const;
  // One for each root that `path` lay under, the innermost first.
  std::vector<Route> RoutesTo(const std::string& path) const;
  // The files in the variables' folders that are named as `path` is under one of `roots`.
  std::vector<std::string> FindInSearched(const std::string& path,
                                          const std::vector<std::string>& roots) const;
  std::set<std::string> PlacesToCompare(const std::string& path);
  bool Mentions(const std::string& word);

  const cache::Entry& entry_;
  const cache::Inputs& inputs_;
  const Places& then_;
  Places now_;
  std::string text_;  // of the sources, the flags and the headers
  std::map<std::string, bool> mentions_;
};

}  // namespace hotjit

#endif  // HOTJIT_JIT_MODULE_FILE_RELOCATION_H_
