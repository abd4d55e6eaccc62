#include "src/jit/compiler/headers/headers.h"

#include "src/jit/compiler/backends/backend.h"
#include "src/jit/compiler/headers/get_prelude.h"
#include "src/jit/compiler/headers/include_scan.h"
#include "src/jit/compiler/headers/left_out.h"
#include "src/jit/compiler/libraries/library.h"
#include "src/support/text.h"

namespace hotjit::compiler {
namespace {

// Each one costs a scan of the source, in every build.
constexpr size_t kMostRuns = 6;
// A library that changed more recently than this is being worked on.
constexpr int64_t kEditedWithinNs = 3600 * cache::kNsPerSecond;

std::string OwnHeader(llvm::StringRef stem) { return "<hotjit/prelude/" + stem.str() + ".h>"; }

class Planner {
 public:
  Planner(Session& session, const UnitSource& source)
      : session_(session),
        source_(source),
        request_(session.job.request),
        package_(LibraryOfDialect(request_)),
        stable_(source.path),
        macros_(MacrosOfFlags(source.flags.macros)) {}

  Headers Plan() {
    if (package_ != nullptr) AddWords(source_.text, words_);
    has_package_ = package_ != nullptr && source_.unit->has_implicit_headers;
    wants_umbrella_ = has_package_;
    StartChain(source_.unit->has_implicit_headers, /*is_required=*/true);
    if (has_package_) AddPartsOfPackage();
    AddConstantMath();
    if (MayInclude()) AddIncludedHeaders();
    for (const Prelude* link : headers_.prelude->Chain())
      session_.recorder.Include(link->stored->manifest().inputs);
    if (wants_umbrella_ && parts_ < package_->names().prelude_parts.size())
      session_.shortcuts_taken.leaves_out_headers = true;
    return std::move(headers_);
  }

 private:
  bool MayInclude() const {
    return !source_.unit->is_ours() && (llvm::StringRef(source_.text).contains("include") ||
                                        !source_.flags.forced_includes.empty());
  }

  bool Extend(std::shared_ptr<const Prelude> parent, std::vector<std::string> includes,
              bool is_required) {
    auto prelude = GetPrelude(session_, source_,
                              {session_.job, source_, PreludeRecipe::Kind::kImplicit,
                               std::move(parent), std::move(includes), macros_},
                              {is_required});
    if (!prelude->has_compiled()) return false;
    // Included headers that were in the chain must come after this, and so are found anew.
    headers_.prelude = implicit_ = std::move(prelude);
    headers_.moved_paths.clear();
    return true;
  }

  bool StartChain(bool has_implicit_headers, bool is_required) {
    std::vector<std::string> includes;
    if (source_.is_gpu()) includes.push_back(OwnHeader(BackendOf(session_.job).names.runtime));
    if (has_implicit_headers)
      includes.push_back(OwnHeader(request_.is_native() ? "host" : request_.dialect.name));
    return Extend(nullptr, std::move(includes), is_required);
  }

  // It goes after the implicit headers, so that those stay the ones that other sources share.
  void AddConstantMath() {
    if (!source_.has_constant_math) return;
    auto prelude = GetPrelude(session_, source_,
                              {session_.job,
                               source_,
                               PreludeRecipe::Kind::kImplicit,
                               implicit_,
                               {OwnHeader("constant_math")},
                               macros_},
                              {/*is_required=*/false});
    if (prelude->has_compiled()) headers_.prelude = std::move(prelude);
  }

  // Adds the parts of the package's prelude up to the last that the source seems to need. Returns
  // whether it added one.
  bool AddPartsOfPackage() {
    const LibraryNames& names = package_->names();
    headers_.replaced_names = names.umbrella_headers;
    const size_t before = parts_;
    size_t needed = wants_umbrella_ ? package_->CountNeededParts(words_) : 0;
    const bool needs_all = wants_umbrella_ && !session_.shortcuts_allowed.leaves_out_headers;
    if (needs_all) needed = names.prelude_parts.size();
    while (parts_ < needed && Extend(implicit_, {OwnHeader(names.prelude_parts[parts_])},
                                     needs_all && source_.unit->has_implicit_headers)) {
      ++parts_;
    }
    // If the rest does not compile with this source's macros, the source's own includes must do.
    if (needs_all && parts_ < needed) headers_.replaced_names.clear();
    return parts_ > before;
  }

  // A source that includes any of the package's headers gets the prelude that all such sources
  // share. Returns whether the chain has changed.
  bool FollowPackage(const IncludeScan& scan) {
    if (package_ == nullptr || request_.dialect.main_headers.empty()) return false;
    words_.insert_range(scan.words.keys());
    const bool is_new = !has_package_;
    if (is_new) {
      if (scan.dialect_headers.empty() || std::exchange(has_tried_package_, true)) return false;
      const bool asks_for_all = scan.dialect_headers.contains(request_.dialect.main_headers[0]);
      if (!asks_for_all && !session_.shortcuts_allowed.adds_headers) return false;
      macros_ = scan.macros_at_dialect;
      if (!StartChain(/*has_implicit_headers=*/true, /*is_required=*/false)) return false;
      if (!asks_for_all) session_.shortcuts_taken.adds_headers = true;
      has_package_ = true;
    }
    wants_umbrella_ =
        wants_umbrella_ || llvm::any_of(scan.dialect_headers, [&](const std::string& name) {
          return llvm::is_contained(request_.dialect.main_headers, name) ||
                 llvm::is_contained(package_->names().umbrella_headers, name) ||
                 llvm::is_contained(package_->names().part_headers, name);
        });
    const bool has_changed = AddPartsOfPackage() || is_new;
    if (has_changed) AddConstantMath();
    return has_changed;
  }

  void AddIncludedHeaders() {
    for (size_t runs = 0; runs < kMostRuns;) {
      const IncludeScan scan = ScanIncludes(session_, source_, headers_, stable_);
      if (FollowPackage(scan) && (runs > 0 || !scan.run.empty() || scan.has_skipped_include))
        continue;
      const bool moves_past_code = scan.earlier_code.has_tokens();
      if (scan.run.empty() || (moves_past_code && !session_.shortcuts_allowed.adds_headers)) return;
      std::shared_ptr<const Prelude> prelude = GetPreludeOfRun(scan);
      if (prelude == nullptr) continue;
      if (!prelude->has_compiled() || !scan.earlier_code.AllowsMoveOf(*prelude, scan.guards))
        return;
      headers_.prelude = std::move(prelude);
      for (const StableInclude& include : scan.run) headers_.moved_paths.insert(include.path);
      if (moves_past_code) session_.shortcuts_taken.adds_headers = true;
      if (!scan.may_find_more) return;
      ++runs;
    }
  }

  // Null if one of its libraries has turned out to be the user's own work.
  std::shared_ptr<const Prelude> GetPreludeOfRun(const IncludeScan& scan) {
    std::vector<std::string> includes;
    std::set<std::string> libraries;
    for (const StableInclude& include : scan.run) {
      includes.push_back(include.spelling);
      if (!include.library.empty()) libraries.insert(include.library);
    }
    PreludeRecipe recipe(session_.job, source_, PreludeRecipe::Kind::kIncluded, headers_.prelude,
                         std::move(includes), scan.macros);
    if (!libraries.empty()) recipe.flags.search_paths = source_.flags.search_paths;
    return GetPrelude(session_, source_, std::move(recipe),
                      {false, [&](const cache::Miss& miss) { return !NoteEdit(miss, libraries); }});
  }

  // Making a prelude anew for each edit would be slower than having none. The stale entry stays in
  // the cache, and so tells later builds the same.
  bool NoteEdit(const cache::Miss& miss, const std::set<std::string>& libraries) {
    const std::string path = cache::ChangedFileOf(miss, session_.job.toolchain.environment);
    const std::optional<cache::Stamp> stamp = cache::StampOf(path);
    if (libraries.empty() || !stamp || stamp->changed_ns < cache::NowNs() - kEditedWithinNs)
      return false;
    const auto holds_it = [&](const std::string& library) { return cache::IsUnder(path, library); };
    const bool is_in_one = llvm::any_of(libraries, holds_it);
    for (const std::string& library : libraries) {
      if (!is_in_one || holds_it(library)) stable_.NoteEdited(library);
    }
    return true;
  }

  Session& session_;
  const UnitSource& source_;
  const Request& request_;
  const Library* package_;  // of the drop-in, if this is one
  StableHeaders stable_;
  Macros macros_;  // for the implicit headers
  llvm::StringSet<> words_;
  Headers headers_;
  std::shared_ptr<const Prelude> implicit_;  // the chain without the included headers
  bool has_package_ = false;
  bool has_tried_package_ = false;
  bool wants_umbrella_ = false;
  size_t parts_ = 0;  // how many of the package's are in the chain
};

}  // namespace

Headers GetHeaders(Session& session, const UnitSource& source) {
  return Planner(session, source).Plan();
}

std::optional<Shortcuts> FewerShortcuts(const Session& failed) {
  if (!failed.report.has_errors()) return std::nullopt;
  const Cause cause = failed.report.first_cause();
  Shortcuts fewer = failed.shortcuts_allowed;
  if (failed.shortcuts_taken.leaves_out_headers && fewer.leaves_out_headers &&
      cause != Cause::kOther && PackageMayHaveMissingName(failed)) {
    fewer.leaves_out_headers = false;
  } else if (failed.shortcuts_taken.adds_headers && cause == Cause::kClashWithHeader) {
    fewer.adds_headers = false;
  } else {
    return std::nullopt;
  }
  return fewer;
}

}  // namespace hotjit::compiler
