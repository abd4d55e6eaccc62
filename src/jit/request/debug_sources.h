// gdb reads a source only from a file. So with -g, a source string is also a file in the cache, in
// the folder that its debug information gives as the compiler's working directory.
#ifndef HOTJIT_JIT_REQUEST_DEBUG_SOURCES_H_
#define HOTJIT_JIT_REQUEST_DEBUG_SOURCES_H_

#include <string>

#include "cache/digest.h"
#include "cache/store.h"
#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit {

inline bool WantsDebugSources(const Request& request, const Unit& unit) {
  if (!unit.path.empty() || unit.is_ours()) return false;
  bool has_lines = false;
  for (const std::string& flag :
       (unit.language == Language::kGpu ? request.gpu_host_flags : request.cpp_flags).code) {
    if (flag.find("-compilation-dir") != std::string::npos) return false;
    if (flag.starts_with("-g") && !flag.starts_with("-gno-")) has_lines = flag != "-g0";
  }
  return has_lines;
}

inline std::string FolderOfDebugSources(const cache::Store& store, const Unit& unit) {
  cache::KeyBuilder name;
  for (const NamedText& part : unit.parts) name.Add(part.name, part.text);
  return store.sources_parent() + "/" + name.Finish();
}

// For each load, since the cache removes the files that have long been unused.
inline void WriteDebugSources(const cache::Store& store, const Request& request) {
  for (const Unit& unit : request.units) {
    if (!WantsDebugSources(request, unit)) continue;
    for (const NamedText& part : unit.parts)
      store.KeepSource(FolderOfDebugSources(store, unit) + "/" + part.name, part.text);
  }
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_REQUEST_DEBUG_SOURCES_H_
