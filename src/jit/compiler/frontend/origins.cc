#include "src/jit/compiler/frontend/origins.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <set>

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/frontend/file_system.h"
#include "src/jit/compiler/libraries/library.h"

namespace hotjit::compiler {

namespace {

// Flags may choose another GCC's, which is no more the user's than the system's is.
bool HoldsStandardLibrary(const std::string& folder) {
  return folder.find("/c++") != std::string::npos &&
         (llvm::sys::fs::exists(folder + "/bits/move.h") ||
          llvm::sys::fs::exists(folder + "/bits/c++config.h"));
}

}  // namespace

Origins::Origins(const Job& job, const HostFlags& flags, const clang::HeaderSearchOptions& search,
                 const clang::SourceManager& sources)
    : sources_(sources) {
  std::set<std::string> named_by_user;
  for (const std::string& flag : flags.search_paths)
    named_by_user.insert(DirectoryOfSearchPath(flag));
  const std::vector<std::string>& toolkit = job.toolchain.gpu.include_directories;
  for (const clang::HeaderSearchOptions::Entry& entry : search.UserEntries) {
    Origin origin = Origin::kSystem;
    if (std::ranges::find(toolkit, entry.Path) != toolkit.end()) {
      origin = Origin::kToolkit;
    } else if (named_by_user.erase(entry.Path) > 0 && !HoldsStandardLibrary(entry.Path)) {
      const bool is_toolkit = job.request.backend != Backend::kNone && HoldsGpuToolkit(entry.Path);
      origin = is_toolkit ? Origin::kToolkit : Origin::kUser;
    }
    directories_.push_back({entry.Path, origin, entry.Group});
  }
  // Clang ignores -I for a system folder, so that does not make the folder the user's.
  const std::vector<Directory> all = directories_;
  std::erase_if(directories_, [&](const Directory& directory) {
    return directory.origin == Origin::kUser &&
           std::ranges::any_of(all, [&](const Directory& other) {
             return other.origin != Origin::kUser &&
                    llvm::sys::fs::equivalent(other.path, directory.path);
           });
  });
  std::ranges::stable_sort(directories_, {}, [](const Directory& directory) {
    const bool is_system =
        directory.group > clang::frontend::System && directory.group != clang::frontend::After;
    return is_system ? clang::frontend::System : directory.group;
  });
}

bool Origins::IsSearchFolder(const std::string& path) const {
  return std::ranges::count(directories_, path, &Directory::path) > 0;
}

Header Origins::Classify(const std::string& path) const {
  if (path.starts_with(kPreludePrefix)) return {Origin::kSystem, path, path};
  const Directory* innermost = nullptr;
  for (const Directory& directory : directories_) {
    if (path.starts_with(directory.path + "/") &&
        (innermost == nullptr || directory.path.size() > innermost->path.size())) {
      innermost = &directory;
    }
  }
  if (innermost == nullptr) return {Origin::kUser, path, path};
  Header header{innermost->origin, path, path.substr(innermost->path.size() + 1)};
  for (const GpuBackend* backend : AllBackends()) backend->language.Classify(header);
  for (const Library* library : AllLibraries()) library->Classify(header);
  return header;
}

const Header& Origins::Of(clang::SourceLocation location) const {
  const clang::FileID file = sources_.getFileID(sources_.getExpansionLoc(location));
  const auto [known, is_new] = files_.try_emplace(file);
  if (!is_new || file.isInvalid()) return known->second;
  if (const clang::OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file)) {
    known->second = Classify(entry->getName().str());
    if (file == sources_.getMainFileID() && !entry->getName().starts_with(kPreludePrefix))
      known->second.origin = Origin::kUser;
  }
  return known->second;
}

std::optional<Header> Origins::Resolve(const std::string& name,
                                       const std::string& including_directory,
                                       cache::InputRecorder& recorder) const {
  std::vector<std::string> candidates;
  if (name.starts_with('/')) {
    candidates.push_back(name);
  } else {
    if (!including_directory.empty()) candidates.push_back(including_directory + "/" + name);
    for (const Directory& directory : directories_) {
      if (directory.group != clang::frontend::Quoted || !including_directory.empty()) {
        candidates.push_back(directory.path + "/" + name);
      }
    }
  }
  for (const std::string& path : candidates) {
    if (recorder.Read(path) != nullptr) return Classify(path);
  }
  return std::nullopt;
}

}  // namespace hotjit::compiler
