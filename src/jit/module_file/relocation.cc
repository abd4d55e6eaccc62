#include "src/jit/module_file/relocation.h"

#include "cache/elf_file.h"
#include "src/jit/client/protocol.h"
#include "src/jit/request/flags/flags.h"
#include "src/jit/request/summary.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr const char* kAnyPath = "/<path>";
// The folder of "/a.cc", which must not look like that of a string.
constexpr const char* kTop = "/.";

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
    const std::string folder = cache::ParentOf(unit.path);
    places.roots.push_back(folder.empty() && !unit.path.empty() ? kTop : folder);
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
    if (is_users(absent.directory + "/"))
      picked.absent.push_back({absent.directory, {}, absent.names});
  }
  return picked;
}

Relocation::Relocation(const SavedLibrary& library, const Request& request)
    : entry_(*library.entry),
      inputs_(entry_.manifest.inputs),
      then_(library.places),
      now_(PlacesOf(request)) {
  for (const Unit& unit : request.units) {
    for (const NamedText& part : unit.parts) text_ += part.text + "\n";
  }
  for (const HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
    for (const auto* words : {&flags->macros, &flags->code}) text_ += Join(*words, "\n") + "\n";
  }
  for (const cache::FileInput& file : inputs_.files) {
    if (const auto header = cache::InputFile::Open(Follow(file.path))) text_ += header->ReadAll();
  }
}

std::string Relocation::Follow(const std::string& recorded) const {
  const std::string path = ExpandPackages(recorded);
  const std::vector<Route> routes = RoutesTo(path);
  if (!routes.empty()) return routes[0].root + routes[0].rest;
  const std::vector<std::string> searched = FindInSearched(path, then_.searched);
  return searched.empty() ? path : searched[0];
}

std::optional<std::string> Relocation::FindChange() {
  const auto is_string = [](const std::string& root) { return root.empty(); };
  const bool asks_for_headers =
      Mentions("__has_include") || Mentions("__has_include_next") || Mentions("__has_embed");
  if ((asks_for_headers || !inputs_.files.empty()) &&
      !std::ranges::equal(then_.roots, now_.roots, {}, is_string, is_string))
    return "a source that was a file is now a string, or the reverse, and may find other headers";
  if (auto other = FindOtherLibrary()) return other;
  const std::optional<cache::Miss> change = cache::FindChange(Inputs(), {});
  if (change) return change->reason;
  const auto is_new = [&](auto& folder) { return std::ranges::count(then_.searched, folder) == 0; };
  if (const auto added = std::ranges::find_if(now_.searched, is_new);
      asks_for_headers && added != now_.searched.end())
    return "it uses __has_include, and a variable now adds '" + *added + "' to the search";
  return std::nullopt;
}

// A shared library's content is not compared, so its names must show that it is the one.
std::optional<std::string> Relocation::FindOtherLibrary() const {
  const auto name_of = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  for (size_t i = 0; i < std::min(then_.roots.size(), now_.roots.size()); ++i) {
    const std::string was = name_of(then_.roots[i]);
    const std::string is = name_of(now_.roots[i]);
    const auto file = was == is ? std::nullopt : cache::InputFile::Open(now_.roots[i]);
    if (file && (cache::IsSharedLibrary(*file) || HasWord(was, "so")))
      return "it links '" + was + "', not '" + is + "'";
  }
  for (const auto& [soname, path] : Deserialize<Description>(entry_.description).user_libraries) {
    const std::optional<cache::InputFile> file = cache::InputFile::Open(Follow(path));
    const std::string present = file ? cache::ReadSoname(*file) : "";
    if (!present.empty() && present != soname) return "it links " + soname + ", not " + present;
  }
  return std::nullopt;
}

cache::Inputs Relocation::Inputs() {
  cache::Inputs moved;
  for (const cache::FileInput& file : inputs_.files) {
    const std::string old_path = ExpandPackages(file.path);
    for (const std::string& path : PlacesToCompare(old_path)) {
      // One that came with the builder's system need not be here.
      if (!cache::IsToolchainPath(old_path) || cache::StampOf(path))
        moved.files.push_back({path, {}, file.content, file.aspect});
    }
  }
  for (const cache::AbsentInputs& absent : inputs_.absent) {
    const std::string directory = ExpandPackages(absent.directory);
    std::set<std::string> directories;
    for (const Route& route : RoutesTo(directory)) directories.insert(route.root + route.rest);
    if (directories.empty()) directories.insert(directory);
    for (const std::string& each : directories) moved.absent.push_back({each, {}, absent.names});
  }
  return moved;
}

std::string Relocation::ExpandPackages(const std::string& recorded) const {
  return cache::Expand(recorded, {{}, {{kPackagesRoot, then_.packages}}});
}

std::vector<Relocation::Route> Relocation::RoutesTo(const std::string& path) const {
  std::vector<Route> routes;
  for (size_t i = 0; i < std::min(then_.roots.size(), now_.roots.size()); ++i) {
    const std::string& root = then_.roots[i];
    const bool is_at_top = root == kTop && path.starts_with('/');
    if (!now_.roots[i].empty() && (is_at_top || IsUnderRoot(path, root)))
      routes.push_back({now_.roots[i], path.substr(is_at_top ? 0 : root.size())});
  }
  std::ranges::stable_sort(routes, {}, [](const Route& route) { return route.rest.size(); });
  return routes;
}

std::vector<std::string> Relocation::FindInSearched(const std::string& path,
                                                    const std::vector<std::string>& roots) const {
  std::vector<std::string> found;
  for (const std::string& root : roots) {
    if (!IsUnderRoot(path, root) || path == root) continue;
    for (const std::string& folder : now_.searched) {
      if (std::string twin = folder + path.substr(root.size()); cache::StampOf(twin))
        found.push_back(std::move(twin));
    }
  }
  return found;
}

// Nothing records how the build came to a file. So it must be the same along each way that the
// user's text could have named, and in any folder of a variable that might now come first.
std::set<std::string> Relocation::PlacesToCompare(const std::string& path) {
  std::set<std::string> paths = {Follow(path)};
  const std::vector<Route> routes = RoutesTo(path);
  for (const Route& route : routes) {
    const std::string moved = route.root + route.rest;
    const bool is_innermost = route.rest.size() == routes[0].rest.size();
    if (!paths.contains(moved) && (is_innermost || Mentions(Split(route.rest, "/").at(0))))
      paths.insert(moved);
  }
  if (!routes.empty() && !paths.contains(path)) {
    const std::string old_root = path.substr(0, path.size() - routes[0].rest.size());
    if (!old_root.empty() && Mentions(old_root)) paths.insert(path);
  }
  for (const auto* roots : {&then_.roots, &then_.searched})
    std::ranges::copy(FindInSearched(path, *roots), std::inserter(paths, paths.end()));
  return paths;
}

bool Relocation::Mentions(const std::string& word) {
  const auto [known, is_new] = mentions_.try_emplace(word);
  if (is_new) known->second = HasWord(text_, word);
  return known->second;
}

}  // namespace hotjit
