#include "src/jit/request/toolkits/system_headers.h"

#include <hotjit/compile_error.h>

#include <optional>

#include "src/jit/request/toolkits/toolkit_search.h"

namespace hotjit {
namespace {

struct Gcc {
  std::string version;
  std::string folder;
};

// Red Hat installs further releases under /opt/rh.
std::vector<std::string> GccPrefixes() {
  std::vector<std::string> prefixes;
  for (const std::string& toolset : VersionedFolders("/opt/rh", "gcc-toolset-"))
    prefixes.push_back(toolset + "/root/usr");
  prefixes.emplace_back("/usr");
  return prefixes;
}

// The versions' folders, such as /usr/lib/gcc/x86_64-linux-gnu/12.
std::vector<std::string> GccFolders(const std::string& prefix) {
  std::vector<std::string> folders;
  for (const std::string& parent : {prefix + "/lib/gcc/", prefix + "/lib64/gcc/"}) {
    for (const std::string& triple : cache::ListDirectory(parent)) {
      if (triple.starts_with(HOTJIT_PLATFORM "-") && triple.find("-linux") != std::string::npos)
        Append(folders, VersionedFolders(parent + triple, ""));
    }
  }
  return folders;
}

// The one that the compiler process takes. Every hit needs the answer, and only that process has
// Clang to ask. A layout that is missed here costs little: the extra is used if it is installed.
std::optional<Gcc> NewestGccWithCppHeaders() {
  std::optional<Gcc> newest;
  for (const std::string& prefix : GccPrefixes()) {
    for (const std::string& folder : GccFolders(prefix)) {
      const std::string version = folder.substr(folder.rfind('/') + 1);
      if (newest && strverscmp(version.c_str(), newest->version.c_str()) <= 0) continue;
      const std::vector<std::string> places = {
          prefix + "/include/c++/" + version, folder + "/include/c++",
          folder + "/include/g++-v" + version.substr(0, version.find('.'))};
      if (!FindIn(places, "vector").empty()) newest = {version, folder};
    }
  }
  return newest;
}

// Each file stands for a package that can be missing by itself.
bool IsCompleteWith(const Gcc& gcc) {
  const std::vector<std::string> libraries = {"/usr/lib/" HOTJIT_PLATFORM "-linux-gnu", gcc.folder,
                                              "/usr/lib64", "/usr/lib"};
  return Exists("/usr/include/features.h") && Exists("/usr/include/linux/errno.h") &&
         Exists(gcc.folder + "/crtbeginS.o") && Exists(gcc.folder + "/libgcc.a") &&
         std::ranges::none_of(std::array{"crti.o", "libc.so", "libstdc++.so"},
                              [&](const char* name) { return FindIn(libraries, name).empty(); });
}

std::optional<SystemHeaders> SysrootAt(const std::string& folder) {
  const std::optional<cache::InputFile> identity = cache::InputFile::Open(folder + "/identity");
  if (!identity) return std::nullopt;
  return SystemHeaders{identity->ReadAll(), RealPath(folder)};
}

}  // namespace

SystemHeaders FindSystemHeaders(const std::vector<std::string>& package_directories) {
  if (const std::string folder = EnvironmentVariable("HOTJIT_SYSROOT"); !folder.empty()) {
    if (const std::optional<SystemHeaders> named = SysrootAt(folder)) return *named;
    throw CompileError("HOTJIT_SYSROOT is '" + folder +
                       "', which is not the folder 'hotjit_sysroot' of the sysroot extra");
  }
  const std::optional<Gcc> gcc = NewestGccWithCppHeaders();
  if (gcc && IsCompleteWith(*gcc)) return {"GCC " + gcc->version, ""};
  for (const std::string& directory : package_directories) {
    if (const auto installed = SysrootAt(directory + "/hotjit_sysroot")) return *installed;
  }
  return {"incomplete", ""};
}

}  // namespace hotjit
