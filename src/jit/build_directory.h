#ifndef HOTJIT_JIT_BUILD_DIRECTORY_H_
#define HOTJIT_JIT_BUILD_DIRECTORY_H_

#include <hotjit/compile_options.h>

#include <filesystem>
#include <vector>

#include "cache/files.h"
#include "src/jit/request/request.h"

namespace hotjit {

// Does nothing unless the options name a build directory.
inline void WriteBuildDirectory(const CompileOptions& options,
                                const std::vector<NamedText>& files) {
  if (options.build_directory.empty()) return;
  std::filesystem::create_directories(options.build_directory);
  for (const NamedText& file : files) {
    // The names of an imported entry come from elsewhere, and must stay inside the folder.
    const std::string path =
        options.build_directory + "/" + std::filesystem::path(file.name).filename().string();
    // The program may have the old library loaded, so it is replaced and not overwritten.
    std::filesystem::remove(path);
    cache::WriteFile(path, file.text);
  }
}

}  // namespace hotjit

#endif  // HOTJIT_JIT_BUILD_DIRECTORY_H_
