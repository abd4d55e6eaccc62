#include "src/jit/loading/libraries.h"

#include <dlfcn.h>

#include "src/support/text.h"

namespace hotjit {

Relocate FollowPackages(const cache::Module& module, const Plan& plan) {
  return [&](const std::string& linked_path) {
    const std::string_view root = kPackagesRoot;
    for (const cache::FileInput& file : module.entry.manifest.inputs.files) {
      if (file.aspect == cache::Aspect::kInterface && file.path.starts_with(root) &&
          linked_path.ends_with("-packages" + AbsolutePath(file.path.substr(root.size()))))
        return AbsolutePath(cache::Expand(file.path, plan.toolchain.environment));
    }
    return linked_path;
  };
}

std::vector<std::string> PathsToLoad(const std::string& soname, const Plan& plan) {
  if (soname.empty() || dlopen(soname.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr) return {};
  std::vector<std::string> paths =
      FindLibrary(soname, plan.toolchain, plan.options.package_directories);
  // The module's own run path may lead to the packages of the environment that built it.
  for (const std::string& flag : plan.request.link_flags) {
    if (!StartsWithAny(flag, {"/", "-L/"}) || flag.find("-packages/") == std::string::npos)
      continue;
    const std::string path =
        (flag[0] == '/' ? cache::ParentOf(flag) : flag.substr(2)) + "/" + soname;
    if (path.find("/stubs/") == std::string::npos && cache::StampOf(path)) paths.push_back(path);
  }
  return paths;
}

}  // namespace hotjit
