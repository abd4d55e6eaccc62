// The user's files that a request may read, copied so that another machine can build it.
#ifndef HOTJIT_JIT_BATCH_USER_FILES_H_
#define HOTJIT_JIT_BATCH_USER_FILES_H_

#include <map>
#include <set>
#include <string>

#include "src/jit/client/protocol.h"

namespace hotjit {

// A part of a file system. No path in it passes through a link, so "#pragma once" and ".." mean
// the same in a copy.
struct FileTree {
  std::set<std::string> directories;
  std::map<std::string, std::string> files;
  std::map<std::string, std::string> links;

  // Recreates it with `root` in front of every path.
  void WriteUnder(const std::string& root) const;
};
HOTJIT_FIELDS(FileTree, directories, files, links)

struct UserFiles {
  FileTree tree;
  // The paths in the request that are to be looked for in the copy, whether they exist or not.
  std::set<std::string> moved_paths;
  bool is_certain = true;  // nothing suggests that the build reads other files of the user's
};

// Follows #include lines, in every branch, without preprocessing. A file that this misses cannot
// cause a wrong result, since the entry records where the build looked.
UserFiles CollectUserFiles(const Job& job);

}  // namespace hotjit

#endif  // HOTJIT_JIT_BATCH_USER_FILES_H_
