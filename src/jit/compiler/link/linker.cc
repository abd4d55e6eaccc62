#include "src/jit/compiler/link/linker.h"

#include <variant>

#include "cache/files.h"
#include "src/jit/compiler/frontend/driver.h"
#include "src/jit/compiler/frontend/missing_system_files.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/jit/compiler/link/library_excerpts.h"
#include "src/jit/compiler/link/link_arguments.h"
#include "src/jit/compiler/link/lld.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

using LinkResult = std::variant<LinkedLibrary, LinkErrors>;

// With `excerpted`, it sees no other symbols of shared libraries, and leaves no trace if it fails.
LinkResult RunLink(Session& session, const std::vector<std::string>& arguments,
                   const std::string& an_object, const llvm::StringSet<>* excerpted = nullptr) {
  const Job& job = session.job;
  const std::vector<std::string> command =
      MakeLinkerCommand(job, arguments, session.recorder, session.report);
  std::string output;
  FileWatch watch(
      [&](int fd) { return excerpted == nullptr ? fd : ExcerptIfSharedLibrary(fd, *excerpted); });
  const bool succeeded = RunLld(session, command, output);
  const FileWatch::Files files = watch.Finish();
  if (succeeded || excerpted == nullptr) session.report.AddToLog(output);
  if (!succeeded) return ReadLinkErrors(output);
  if (!files.opened.contains(an_object)) {
    session.report.Fail({{}, "this build of hotjit cannot see which files its linker reads"});
  }
  LinkedLibrary library;
  library.bytes = cache::ReadFile(job.library_path());
  library.dependencies = RecordLinkInputs(session, files, library.bytes);
  return library;
}

// The linker may find a user's library through a flag that hotjit does not read. Then this links
// again, with that library's folder on the run path, so that the loader finds it too.
LinkResult LinkWithRunPaths(Session& session, const std::vector<std::string>& object_paths,
                            const std::vector<std::string>& shared_open_mp) {
  std::vector<std::string> arguments = LinkArguments(session, object_paths, shared_open_mp);
  LinkResult result = RunLink(session, arguments, object_paths.at(0));
  const auto* library = std::get_if<LinkedLibrary>(&result);
  if (library == nullptr || session.job.request.dialect.stands_in) return result;
  const size_t given = arguments.size();
  for (const auto& [soname, path] : library->dependencies.user_libraries) {
    const std::string run_path = "-rpath=" + cache::ParentOf(path);
    if (!llvm::is_contained(arguments, run_path)) Append(arguments, {"-Xlinker", run_path});
  }
  if (arguments.size() == given) return result;
  return RunLink(session, arguments, object_paths.at(0));
}

// The symbols that the objects need from elsewhere, whether or not the link found them.
std::vector<std::string> ImportsOf(const LinkResult& result) {
  if (const auto* errors = std::get_if<LinkErrors>(&result)) return errors->undefined_symbols;
  llvm::StringSet<> names;
  AddUndefinedSymbols(std::get<LinkedLibrary>(result).bytes, names);
  std::vector<std::string> sorted(names.keys().begin(), names.keys().end());
  std::ranges::sort(sorted);
  return sorted;
}

// Nothing if the excerpts may have changed the result. The user's own libraries are left to an
// ordinary link, since what an archive needs is known only once its members have been chosen.
std::optional<LinkedLibrary> LinkWithExcerpts(Session& session,
                                              const std::vector<std::string>& objects,
                                              const std::vector<std::string>& object_paths) {
  const Job& job = session.job;
  if (job.request.dialect.output != "library" || !job.request.link_flags.empty())
    return std::nullopt;
  llvm::StringSet<> names = {"__cxa_atexit"};  // for the C library's own archive
  for (const std::string& object : objects) AddUndefinedSymbols(object, names);
  if (job.request.backend != Backend::kNone) {
    if (const auto hooks = cache::InputFile::Open(job.toolchain.linked_archive("module_hooks")))
      AddUndefinedSymbols(hooks->ReadAll(), names);
  }
  LinkResult result =
      RunLink(session, LinkArguments(session, object_paths, {}), object_paths.at(0), &names);
  auto* library = std::get_if<LinkedLibrary>(&result);
  if (library == nullptr || !library->dependencies.user_libraries.empty()) return std::nullopt;
  llvm::StringSet<> imports;
  AddUndefinedSymbols(library->bytes, imports);
  const bool saw_all =
      llvm::all_of(imports.keys(), [&](llvm::StringRef name) { return names.contains(name); });
  return saw_all ? std::optional(std::move(*library)) : std::nullopt;
}

// A drop-in's module shares its package's OpenMP runtime, unless that lacks a function it needs.
LinkResult LinkWithOpenMp(Session& session, const std::vector<std::string>& object_paths) {
  const Library* package = LibraryOfDialect(session.job.request);
  std::vector<std::string> shared;
  if (package != nullptr && llvm::is_contained(session.job.request.link_flags, "-fopenmp")) {
    shared = package->OpenMpArguments(session.job);
  }
  LinkResult result = LinkWithRunPaths(session, object_paths, shared);
  if (shared.empty()) return result;
  const std::vector<std::string> imports = ImportsOf(result);
  const auto lacking = std::ranges::find_if(
      imports, [](const std::string& name) { return StartsWithAny(name, {"__kmpc_", "kmp_"}); });
  if (lacking == imports.end()) return result;
  package->ReportSecondOpenMp(*lacking, imports, session.report);
  return LinkWithRunPaths(session, object_paths, {});
}

// The driver asks for these files by itself, so the user's flags are not to blame.
bool LacksSystemFile(llvm::StringRef error) {
  if (error.consume_front("unable to find library -l"))
    return IsOneOf(error, {"c", "m", "gcc", "gcc_s", "stdc++"});
  return StartsWithAny(error, {"cannot open crt", "cannot open Scrt1.o"});
}

}  // namespace

std::string KeepWhatIsUsed(Session& session, std::string_view object,
                           const std::vector<std::string>& users) {
  const std::string path = session.job.scratch_directory + "/whole.o";
  cache::WriteFile(path, object);
  // GNU ld refuses the groups that LLD leaves of the rest. The symbols are weak, and need none.
  std::vector<std::string> command = {
      "ld.lld", "-r", "--gc-sections", "--force-group-allocation", "--threads=1",
      path,     "-o", path + ".used"};
  llvm::StringSet<> names;
  for (const std::string& user : users) AddUndefinedSymbols(user, names);
  for (const llvm::StringRef name : names.keys()) command.push_back("--undefined=" + name.str());
  std::string output;
  if (!RunLld(session, command, output)) session.report.Fail({{}, output});
  return cache::ReadFile(path + ".used");
}

LinkedLibrary LinkLibrary(Session& session, const std::vector<std::string>& objects,
                          FindUses find_uses) {
  std::vector<std::string> paths;
  for (const std::string& object : objects) {
    paths.push_back(session.job.scratch_directory + "/unit" + std::to_string(paths.size()) + ".o");
    cache::WriteFile(paths.back(), object);
  }
  if (auto library = LinkWithExcerpts(session, objects, paths)) return std::move(*library);
  LinkResult result = LinkWithOpenMp(session, paths);
  if (auto* library = std::get_if<LinkedLibrary>(&result)) return std::move(*library);
  const LinkErrors& errors = std::get<LinkErrors>(result);
  if (const auto lack = llvm::find_if(errors.others, LacksSystemFile);
      lack != errors.others.end()) {
    session.report.Fail({{},
                         "the system's C and C++ link files are missing (" + *lack + "). " +
                             RemedyForSystemFiles(session.job.toolchain)});
  }
  for (const std::string& error : errors.others) session.report.AddError({{}, error});
  UndefinedSymbols undefined;
  for (const std::string& symbol : errors.undefined_symbols)
    undefined.emplace_back(symbol, Place());
  find_uses(undefined);
  for (const auto& [symbol, use] : undefined)
    session.report.AddError(DescribeUndefinedSymbol(symbol, use));
  throw BuildStopped();
}

}  // namespace hotjit::compiler
