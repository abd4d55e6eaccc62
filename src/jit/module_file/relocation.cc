#include "src/jit/module_file/relocation.h"

#include <map>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/summary.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr const char* kAnyPath = "/<path>";

// Takes the machine's own search paths out of the request, and returns their folders.
std::vector<std::string> TakeImpliedFlags(Request& request) {
  std::vector<std::string> folders;
  const auto take = [&](std::vector<std::string>& flags, size_t count) {
    count = std::min(count, flags.size());
    std::transform(flags.end() - count, flags.end(), back_inserter(folders), DirectoryOfSearchPath);
    flags.resize(flags.size() - count);
  };
  take(request.cpp_flags.search_paths, request.implied.cpp_search_paths);
  take(request.gpu_host_flags.search_paths, request.implied.gpu_search_paths);
  take(request.link_flags, request.implied.link_flags);
  return folders;
}

// Takes the paths out of the request's flags, and returns them.
std::vector<std::string> TakePaths(Request& request) {
  std::vector<std::string> paths;
  const auto take = [&](const std::string& path) {
    paths.push_back(AbsolutePath(path));
    return std::string(kAnyPath);
  };
  for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    for (std::string& flag : flags->search_paths)
      flag = flag.substr(0, flag.find('/')) + take(DirectoryOfSearchPath(flag));
    for (std::string& header : flags->forced_includes) {
      if (!header.starts_with('/')) continue;
      paths.push_back(cache::ParentOf(header));  // for the headers beside it
      header = take(header);
    }
  }
  for (std::string& flag : request.link_flags) flag = ReplacePathsIn(flag, take);
  return paths;
}

bool IsUnderRoot(const std::string& path, const std::string& root) {
  return !root.empty() && cache::IsUnder(path, root);
}

}  // namespace

Places PlacesOf(const Request& request) {
  Request flags;
  flags.cpp_flags = request.cpp_flags;
  flags.gpu_host_flags = request.gpu_host_flags;
  flags.link_flags = request.link_flags;
  flags.implied = request.implied;
  Places places = {{}, TakeImpliedFlags(flags), PackageDirectoryOf(request)};
  for (const Unit& unit : request.units) {
    // The parent of "/a.cc" must not look like that of a string.
    const std::string folder = cache::ParentOf(unit.path);
    places.roots.push_back(folder.empty() && !unit.path.empty() ? "/." : folder);
  }
  Append(places.roots, TakePaths(flags));
  return places;
}

cache::Facts SummarizeWithoutPaths(Request request) {
  TakeImpliedFlags(request);
  TakePaths(request);
  return Summarize(request);
}

cache::Inputs PickUsersInputs(const cache::Inputs& inputs, const Places& places) {
  const auto is_users = [&](const std::string& path) {
    return !cache::IsToolchainPath(path) || cache::IsUnder(path, "/usr/local/include") ||
           std::ranges::any_of(places.roots, [&](auto& root) { return IsUnderRoot(path, root); });
  };
  cache::Inputs picked;
  for (const cache::FileInput& file : inputs.files) {
    // The dynamic linker checks all that a module needs of a shared library.
    if (file.aspect != cache::Aspect::kInterface && is_users(file.path))
      picked.files.push_back({file.path, {}, file.content, file.aspect});
  }
  for (const cache::AbsentInputs& absent : inputs.absent) {
    if (!cache::IsToolchainPath(absent.directory + "/"))
      picked.absent.push_back({absent.directory, {}, absent.names});
  }
  return picked;
}

std::vector<std::string> Counterparts(const std::string& recorded, const Places& then,
                                      const Places& now) {
  std::string path = cache::Expand(recorded, {{}, {{kPackagesRoot, then.packages}}});
  std::multimap<size_t, std::string, std::greater<>> by_depth;
  for (size_t i = 0; i < std::min(then.roots.size(), now.roots.size()); ++i) {
    const std::string& root = then.roots[i];
    const bool is_at_top = root == "/." && path.starts_with('/');
    if (now.roots[i].empty() || !(is_at_top || IsUnderRoot(path, root))) continue;
    const size_t depth = is_at_top ? 0 : root.size();
    by_depth.emplace(depth, now.roots[i] + path.substr(depth));
  }
  // Those of the variables need not pair up.
  for (const std::string& old_folder : then.searched) {
    if (!IsUnderRoot(path, old_folder)) continue;
    for (const std::string& folder : now.searched)
      by_depth.emplace(old_folder.size(), folder + path.substr(old_folder.size()));
  }
  std::vector<std::string> paths;
  for (auto& [depth, counterpart] : by_depth) {
    if (std::ranges::count(paths, counterpart) == 0) paths.push_back(std::move(counterpart));
  }
  if (paths.empty()) paths.push_back(std::move(path));
  return paths;
}

cache::Inputs RelocateInputs(const SavedLibrary& library, const Places& now) {
  const cache::Inputs& inputs = library.entry->manifest.inputs;
  cache::Inputs moved;
  for (const cache::FileInput& file : inputs.files) {
    // Nothing tells through which of several folders the file was found. So it must be the same
    // under each that has it, and one must have it, unless it came with the builder's system.
    const std::vector<std::string> paths = Counterparts(file.path, library.places, now);
    const size_t count = moved.files.size();
    for (const std::string& path : paths) {
      if (cache::StampOf(path)) moved.files.push_back({path, {}, file.content, file.aspect});
    }
    if (moved.files.size() == count && !cache::IsToolchainPath(paths[0]))
      moved.files.push_back({paths[0], {}, file.content, file.aspect});
  }
  // A name that one of the variables' folders lacked may rightly be in another.
  Places unsearched = library.places;
  unsearched.searched.clear();
  for (const cache::AbsentInputs& absent : inputs.absent) {
    for (std::string& directory : Counterparts(absent.directory, unsearched, now))
      moved.absent.push_back({std::move(directory), {}, absent.names});
  }
  return moved;
}

}  // namespace hotjit
