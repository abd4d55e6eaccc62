#include "src/jit/loading/moved_libraries.h"

#include <hotjit/error.h>

#include "cache/digest.h"
#include "cache/elf_paths.h"
#include "cache/layout.h"
#include "src/jit/request/summary.h"

namespace hotjit {

void FollowLibraries(cache::Entry& entry,
                     const std::function<std::string(const std::string&)>& follow) {
  auto description = Deserialize<Description>(entry.description);
  std::vector<std::string> new_folders;
  for (auto& [soname, path] : description.user_libraries) {
    const std::string linked = std::exchange(path, follow(path));
    if (soname.starts_with('/')) {
      soname = follow(soname);
    } else if (path == linked) {
      // A package may carry only the file that has the soname, and not the link to it.
      const std::string beside = cache::ParentOf(linked) + "/" + soname;
      if (std::string moved = follow(beside); moved != beside) path = std::move(moved);
    }
    if (path != linked) new_folders.push_back(cache::ParentOf(path));
  }
  for (std::string& soname : description.extra_libraries) {
    if (soname.starts_with('/')) soname = follow(soname);
  }
  const auto edit_run_path = [&](std::vector<std::string>& folders) {
    for (std::string& folder : folders) {
      if (folder.starts_with('/')) folder = follow(folder);
    }
    for (const std::string& folder : new_folders) {
      if (std::ranges::count(folders, folder) == 0) folders.insert(folders.begin(), folder);
    }
  };
  if (!cache::RewritePaths(entry.payload, edit_run_path, follow))
    throw LoadError("its libraries have moved, and it has no room for their new paths");
  if (!new_folders.empty()) entry.description = Serialize(description);
}

void FollowPackages(cache::Module& module, const Plan& plan) {
  const auto recorded = module.entry.manifest.request.find(heading::kLinkedPackages);
  if (recorded == module.entry.manifest.request.end() || recorded->second.empty()) return;
  const std::string now = PackageDirectoryOf(plan.request);
  const std::string then = std::exchange(recorded->second[0], now);
  if (then == now) return;
  const cache::Digest before = cache::Digest::Of(module.entry.payload);
  FollowLibraries(module.entry, [&](const std::string& path) {
    return cache::IsUnder(path, then) ? now + path.substr(then.size()) : path;
  });
  if (cache::Digest::Of(module.entry.payload) == before) return;
  const std::string key =
      cache::KeyBuilder().Add("moved", cache::HashOfEntry(module.path)).Add("to", now).Finish();
  module.original = std::exchange(module.path, cache::KeepCopy(key, module.entry).path);
}

}  // namespace hotjit
