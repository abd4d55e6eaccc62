// The second level of a lookup: what an entry was built from, and whether that still holds.
#ifndef HOTJIT_CACHE_INPUTS_H_
#define HOTJIT_CACHE_INPUTS_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cache/digest.h"
#include "cache/files.h"
#include "cache/name_list.h"

namespace hotjit::cache {

// The tools that would build an entry here and now.
struct Environment {
  // An identity for each tool, such as "compiler" and "NVRTC".
  std::map<std::string, std::string> tools;
  // Folders that may move, by names such as "$GPU". A path under one is recorded with that name in
  // place of the folder, so that the entry still hits after a move.
  std::map<std::string, std::string> roots;
};

// Among the tools. Only a build needs it, so a machine that cannot build may have another.
inline constexpr const char* kSystemHeadersTool = "set of system headers";

// What about a path the build depended on. Entries store these numbers.
enum class Aspect : uint8_t {
  kContent,
  kInterface,  // the names in a shared library, which are all that a link takes from it
  kIsFolder,   // that it is a folder, which made a search for a file pass over it
};

// In both of these structs, a path is absolute, starts with the name of a root, or starts with "./"
// for the working directory. The stamp is all zero if the file had changed so recently that another
// change might not have altered it.
struct FileInput {
  std::string path;
  Stamp stamp;
  Digest content;
  Aspect aspect = Aspect::kContent;
};
struct AbsentInputs {
  std::string directory;
  Stamp stamp;
  NameList names;  // looked for in `directory` and not found
};

struct Inputs {
  std::map<std::string, std::string> tools;
  std::vector<FileInput> files;
  std::vector<AbsentInputs> absent;
};

// One thing that must be true for an entry to hit: Observe(subject) must give `expected`.
struct Condition {
  std::string subject;  // a letter for the kind of input, and its path or name
  Digest expected;
};
Digest Observe(std::string_view subject, const Environment& environment);

// The cause of a miss for an input that can no longer be read.
inline constexpr const char* kFileGone = "file gone";

// Why a lookup missed.
struct Miss {
  std::string cause;     // one of a few phrases, for counting
  std::string reason;    // for the user
  Condition unmet = {};  // if an input is the cause
};

// Where a recorded path is now.
std::string Expand(const std::string& path, const Environment& environment);

// The path of the file whose content caused the miss, or "".
std::string ChangedFileOf(const Miss& miss, const Environment& environment);

enum class Scope : uint8_t {
  kEverything,
  kPresentUserFiles,  // for a machine that cannot build, and so has no toolchain to compare
};

// Whether the file last changed so long ago that any further change must alter its stamp.
bool IsTrustworthy(const Stamp& stamp);

// Whether a recorded path belongs to hotjit, to a toolkit or to the system's compiler.
bool IsToolchainPath(const std::string& path);

// Says what differs from `inputs`, or nothing if a build would read the same again. A file with a
// new stamp is hashed. If all such files are unchanged, that is noted in the file at `stamps_path`,
// if one is given, so that the next lookup need not hash them.
std::optional<Miss> FindChange(const Inputs& inputs, const Environment& environment,
                               Scope scope = Scope::kEverything,
                               const std::string& stamps_path = "");

// Reads files for a build and remembers them. Each is read once, so the build and the record agree
// even if it is edited meanwhile. A relative path stays relative, since the working directory is
// not in the key.
class InputRecorder {
 public:
  explicit InputRecorder(Environment environment) : environment_(std::move(environment)) {}

  // Null, and recorded as absent, if `path` cannot be read. The text lives as long as the recorder.
  const std::string* Read(const std::string& path);
  void NoteAbsent(const std::string& path);
  // Records a file that another tool has read. One that changed since `build_started_ns` may not
  // be what that tool saw, and makes the entry stale from the start.
  void NoteReadByTool(const std::string& path, int64_t build_started_ns,
                      Aspect aspect = Aspect::kContent);
  void NoteFolder(const std::string& path) { NoteReadByTool(path, INT64_MAX, Aspect::kIsFolder); }
  // Adds the inputs of something that the build reuses, such as a precompiled header.
  void Include(const Inputs& inputs);

  Inputs Finish() const;

 private:
  Environment environment_;
  std::map<std::string, std::string> contents_;
  std::vector<FileInput> files_;
  std::set<std::string> absent_;
  std::set<std::string> noted_;  // files and folders whose content is not kept
  std::map<std::string, FileInput> included_files_;
  std::map<std::string, AbsentInputs> included_absent_;
};

}  // namespace hotjit::cache

#endif  // HOTJIT_CACHE_INPUTS_H_
