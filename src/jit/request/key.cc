// A request's key. Stored entries lie under it, so the names and the order here must never change.
#include <hotjit/abi.h>

#include "cache/digest.h"
#include "cache/files.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/native_cpu.h"
#include "src/jit/request/request.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// Replaces the folder `packages` with its fixed name, in a path or in a flag that ends with one.
std::string Portable(std::string text, const std::string& packages) {
  const size_t start = text.find('/');
  if (packages.empty() || start == std::string::npos ||
      !cache::IsUnder(text.substr(start), packages)) {
    return text;
  }
  return text.replace(start, packages.size(), std::string(1, '\0') + kPackagesRoot);
}

// What stands in for a compiler is loaded without hotjit, which alone can find a moved library.
bool DoLinkFlagsTravel(const Request& request) {
  return request.rules != Rules::kFirstRelease && !request.dialect.stands_in;
}

std::vector<std::string> PortableLinkFlags(const Request& request, const std::string& packages) {
  std::vector<std::string> flags = request.link_flags;
  if (!DoLinkFlagsTravel(request)) return flags;
  for (std::string& flag : flags)
    flag = ReplacePathsIn(flag, [&](const std::string& path) { return Portable(path, packages); });
  return flags;
}

std::vector<std::string> Portable(std::vector<std::string> texts, const std::string& packages) {
  for (std::string& text : texts) text = Portable(std::move(text), packages);
  return texts;
}

void AddToKey(const HostFlags& flags, const std::string& packages, cache::KeyBuilder& key) {
  key.Add("code", flags.code).Add("macros", flags.macros);
  key.Add("search_paths", Portable(flags.search_paths, packages));
  key.Add("forced_includes", Portable(flags.forced_includes, packages));
  key.Add("cpu", DescribeCpuIfNative(flags));
}

}  // namespace

std::string PackageDirectoryOf(const Request& request) {
  std::vector<std::string> paths;
  paths.reserve(request.units.size());
  for (const Unit& unit : request.units) paths.push_back(unit.path);
  for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    for (const std::string& flag : flags->search_paths)
      paths.push_back(DirectoryOfSearchPath(flag));
    Append(paths, flags->forced_includes);
  }
  if (DoLinkFlagsTravel(request)) {
    for (const std::string& flag : request.link_flags)
      ReplacePathsIn(flag, [&](const std::string& path) { return paths.emplace_back(path); });
  }
  for (const std::string& path : paths) {
    for (const std::string_view name : {"/site-packages/", "/dist-packages/"}) {
      const size_t start = (path + "/").find(name);
      if (path.starts_with('/') && start != std::string::npos) {
        return path.substr(0, start + name.size() - 1);
      }
    }
  }
  return "";
}

std::string KeyOf(const Request& request) {
  const std::string packages = PackageDirectoryOf(request);
  cache::KeyBuilder key;
  key.Add("abi", std::to_string(HOTJIT_ABI_VERSION)).Add("platform", HOTJIT_PLATFORM);
  for (const Unit& unit : request.units) {
    key.Add("language", std::to_string(static_cast<int>(unit.language)));
    key.Add("path", Portable(unit.path, packages));
    key.Add("implicit_headers", unit.has_implicit_headers ? "1" : "0");
    for (const NamedText& part : unit.parts) key.Add("part", part.text);
    if (request.dialect.stands_in) key.Add("stands in as", unit.parts[0].name);
  }
  const Dialect& dialect = request.dialect;
  key.Add("dialect", {dialect.name, dialect.identity, dialect.output})
      .Add("macros", dialect.macros);
  // Not where the package is, so that its installation may move.
  for (const std::string& path : dialect.libraries)
    key.Add("library", std::filesystem::path(path).filename().string());
  key.Add("functions", request.functions).Add("infer", request.infer_functions ? "1" : "0");
  AddToKey(request.cpp_flags, packages, key);
  AddToKey(request.gpu_host_flags, packages, key);
  key.Add("device_flags", request.device_flags);
  key.Add("link_flags", PortableLinkFlags(request, packages));
  key.Add("relative_paths", request.relative_paths);
  key.Add("backend", std::to_string(static_cast<int>(request.backend)));
  key.Add("targets", request.targets).Add("device_compiler", request.device_compiler);
  if (request.rules != Rules::kFirstRelease) {
    key.Add("rules", std::to_string(static_cast<int>(request.rules)));
  }
  for (const auto& [target, arch] : request.virtual_archs) key.Add("arch of " + target, arch);
  for (const std::string& target : request.optional_targets) key.Add("optional", target);
  ForEachField(request.switches, [&](const char* name, bool is_on) {
    if (is_on) key.Add(name, "1");
  });
  const VariantRequest& variant = request.variant;
  if (!variant.name.empty() || !variant.unit.empty() || !variant.macros.empty())
    key.Add("variant", {variant.name, Portable(variant.unit, packages)})
        .Add("varies", variant.macros);
  return key.Add("follow_stream", request.follow_stream ? "1" : "0").Finish();
}

}  // namespace hotjit
