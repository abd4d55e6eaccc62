#include "src/jit/module_source.h"

#include <hotjit/log.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cache/layout.h"
#include "cache/private_store.h"
#include "cache/remote/remote.h"
#include "cache/settings.h"
#include "src/jit/build_directory.h"
#include "src/jit/client/compiler_pool.h"
#include "src/jit/client/limits.h"
#include "src/support/environment.h"
#include "src/support/log.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

constexpr size_t kKeyDigitsInLabel = 8;

// A build failed for want of a place to write, and may succeed in another.
class StorageError : public std::runtime_error {
 public:
  StorageError(const std::string& problem, bool will_last)
      : std::runtime_error(problem), will_last_(will_last) {}
  bool will_last() const { return will_last_; }

 private:
  bool will_last_;
};

// The compiler reports only text, and the linker may simply crash on a full disk.
void BlameStorage(const cache::Store& store, const std::string& scratch, const std::string& error) {
  if (!cache::StampOf(scratch)) {
    throw StorageError("'" + store.directory() + "' was deleted during a build", false);
  }
  for (const int code : {ENOSPC, EDQUOT, EROFS, EACCES}) {
    const std::string cause = std::generic_category().message(code);
    if (error.find(store.root()) != std::string::npos && error.find(cause) != std::string::npos) {
      throw StorageError("cannot write to '" + store.directory() + "': " + cause, true);
    }
  }
  struct statvfs disk{};
  if (statvfs(scratch.c_str(), &disk) == 0 && disk.f_blocks != 0 &&
      disk.f_bavail * disk.f_frsize < (1 << 20)) {
    throw StorageError("the disk that holds '" + store.directory() + "' is full", true);
  }
}

// Housekeeping must not cost the caller a finished build, or the reason for a failed one.
void TryToTrim(const cache::Store& store, uint64_t limit, const std::set<std::string>& spared) {
  try {
    store.Trim(limit, spared);
  } catch (const std::runtime_error& error) {
    Warn(std::string("cannot trim the cache: ") + error.what());
  }
}

void WarnOfEarlierRules(const std::string& label) {
  Warn("the module " + label +
       " was built by an earlier hotjit, which read its flags, targets or variables "
       "otherwise. Build it again to get what they mean now.");
}

}  // namespace

Toolchain ToolchainFor(const Request& request, const CompileOptions& options) {
  Toolchain toolchain = FindToolchain(request.backend, options.package_directories);
  const std::vector<std::string>& package_headers = request.dialect.include_paths;
  for (size_t i = 0; i < package_headers.size(); ++i) {
    toolchain.environment.roots["$DIALECT" + std::to_string(i)] = package_headers[i];
  }
  return toolchain;
}

ModuleSource::ModuleSource(const CompileOptions& options) : options_(options) {
  CheckSourceSize(options);
  try {
    Adopt(MakeRequest(options));
  } catch (const CompileError& refusal) {
    try {
      Adopt(MakeRequest(options, Rules::kFirstRelease));
    } catch (const std::runtime_error&) {
      throw CompileError(refusal);
    }
    if (CanBuild()) throw;
    refusal_ = refusal;
  }
}

void ModuleSource::Adopt(Request request) {
  job_.request = std::move(request);
  job_.toolchain = ToolchainFor(job_.request, options_);
  if (std::string packages = PackageDirectoryOf(job_.request); !packages.empty()) {
    job_.toolchain.environment.roots[kPackagesRoot] = std::move(packages);
  }
  key_ = KeyOf(job_.request);
  OpenCache();
}

ModuleSource::ModuleSource(const CompileOptions& options, Job job, std::string key,
                           std::function<void(Reply&)> amend)
    : options_(options), job_(std::move(job)), key_(std::move(key)), amend_(std::move(amend)) {
  OpenCache();
}

void ModuleSource::OpenCache() {
  YieldToNestedBuild();
  is_compiling_forbidden_ = SwitchVariable("HOTJIT_NO_COMPILE", false);
  try {
    directory_ = cache::ConfiguredDirectory();
    unusable_ = cache::Store(directory_).FindFault(key_);
  } catch (const std::runtime_error& error) {
    unusable_ = error.what();
  }
  if (!CanBuild()) lookup_options_.imported_scope = cache::Scope::kPresentUserFiles;
  lookup_options_.label = options_.name.empty() ? "the same module" : "'" + options_.name + "'";
  lookup_options_.while_waiting = options_.check_interrupt;
}

cache::StoredEntry ModuleSource::Get() {
  if (!CanBuild()) {
    if (auto found = FindWithoutBuilding()) return std::move(*found);
    RefuseToBuild();
  }
  if (auto found = FindHere()) return std::move(*found);
  const cache::Store store = ChooseWritableStore();
  cache::Lookup lookup = store.FindOrLock(key_, job_.toolchain.environment, lookup_options_);
  if (auto found = TakeHit(lookup, store)) return std::move(*found);
  // Under the lock, so that a machine's many processes ask the remote once.
  if (auto found = Download()) return std::move(*found);
  store.NoteMiss(miss_);
  miss_reason_ = miss_.reason;
  cache::StoredEntry built = Build(store);
  lookup.lock.reset();
  Upload(built.entry);
  return built;
}

std::optional<cache::StoredEntry> ModuleSource::Find() {
  std::optional<cache::StoredEntry> found = FindWithoutBuilding();
  if (!found && (is_compiling_forbidden_ || refusal_)) RefuseToBuild();
  return found;
}

std::optional<cache::StoredEntry> ModuleSource::FindWithoutBuilding() {
  std::optional<cache::StoredEntry> found = FindHere();
  if (!found) found = Download();
  if (found && refusal_) WarnOfEarlierRules(label());
  return found || CanBuild() || amend_ || refusal_ ? std::move(found) : FindByEarlierRules();
}

std::optional<cache::StoredEntry> ModuleSource::FindByEarlierRules() {
  Request earlier;
  try {
    earlier = MakeRequest(options_, Rules::kFirstRelease);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
  const std::string key = std::exchange(key_, KeyOf(earlier));
  const cache::Miss miss = miss_;
  std::optional<cache::StoredEntry> found;
  if (unusable_ || !cache::Store(directory_).FindFault(key_)) found = FindHere();
  if (!found) found = Download();
  key_ = key;
  if (miss.reason != cache::kNotCached) miss_ = miss;
  earlier.rules = Rules::kCurrent;
  if (found && KeyOf(earlier) != key_) WarnOfEarlierRules(label());
  return found;
}

std::optional<cache::StoredEntry> ModuleSource::TakeHit(cache::Lookup& lookup,
                                                        const cache::Store& store) {
  if (lookup.hit) hit_in_ = store;
  // The first look knows best why it missed: it has deleted what was damaged.
  if (miss_.reason.empty()) miss_ = std::move(lookup.miss);
  return std::move(lookup.hit);
}

std::optional<cache::StoredEntry> ModuleSource::FindHere() {
  const auto find_in = [&](const cache::Store& store) {
    cache::Lookup lookup = store.Find(key_, job_.toolchain.environment, lookup_options_);
    return TakeHit(lookup, store);
  };
  hit_in_.reset();
  was_downloaded_ = false;
  miss_ = {};
  if (unusable_) {
    miss_ = {"unusable cache", *unusable_};
  } else if (auto found = find_in(cache::Store(directory_))) {
    return found;
  }
  const std::optional<cache::Store> spare = cache::PrivateStoreIfMade();
  return spare ? find_in(*spare) : std::nullopt;
}

std::optional<cache::StoredEntry> ModuleSource::Download() {
  auto remote = amend_ ? std::nullopt : cache::remote::Remote::For(key_, options_.check_interrupt);
  if (!remote) return std::nullopt;
  std::optional<cache::StoredEntry> kept;
  std::string objection;
  const auto judge = [&](const std::string& bytes, const cache::Manifest& manifest) {
    const std::string hash = cache::Digest::Of(bytes).Hex();
    for (const auto& [path, why] : lookup_options_.rejected) {
      if (cache::HashOfEntry(path) == hash) return false;
    }
    const Verdict verdict = Judge(manifest.inputs);
    if (!verdict.change) kept = Keep(bytes, manifest, verdict);
    if (verdict.change && objection.empty()) objection = verdict.change->reason;
    return kept.has_value();
  };
  const bool has_other_tools =
      remote->Fetch(CanBuild() ? &job_.toolchain.environment.tools : nullptr, judge);
  if (objection.empty() && has_other_tools) objection = "another toolchain built it";
  if (!objection.empty()) miss_.reason += "; the remote's entry does not hold: " + objection;
  was_downloaded_ = kept.has_value();
  return kept;
}

void ModuleSource::Upload(const cache::Entry& entry) const {
  const cache::Inputs& inputs = entry.manifest.inputs;
  const bool can_never_hit = std::ranges::any_of(
      inputs.files, [](const cache::FileInput& file) { return file.content == cache::Digest(); });
  // After an entry that did not load, the next is likely to be no better.
  if (amend_ || can_never_hit || !lookup_options_.rejected.empty()) return;
  if (auto remote = cache::remote::Remote::For(key_, options_.check_interrupt)) {
    remote->Upload(cache::Encode(entry), inputs.tools);
  }
}

Verdict ModuleSource::Judge(const cache::Inputs& inputs) const {
  try {
    return JudgeForeignEntry(inputs, job_.toolchain.environment, CanBuild());
  } catch (const std::system_error& error) {
    return {cache::Miss{"unreadable file", error.what()}};
  }
}

cache::StoredEntry ModuleSource::Receive(const std::string& bytes, const cache::Manifest& manifest,
                                         const Verdict& verdict, bool was_compiled) {
  cache::StoredEntry kept = Keep(bytes, manifest, verdict);
  if (was_compiled) {
    std::exchange(hit_in_, std::nullopt)->NoteMiss(miss_);
    miss_reason_ = miss_.reason;
  }
  Upload(kept.entry);
  return kept;
}

cache::StoredEntry ModuleSource::Keep(const std::string& bytes, const cache::Manifest& manifest,
                                      const Verdict& verdict) {
  const uint64_t size_limit = cache::SizeLimit();
  const auto write_to = [&](const cache::Store& store) {
    std::string path =
        verdict.is_excused ? store.Import(bytes, manifest) : store.Adopt(bytes, manifest);
    TryToTrim(store, size_limit, {path});
    hit_in_ = store;
    return cache::StoredEntry{std::move(path), cache::DecodeEntry(bytes, manifest)};
  };
  try {
    return write_to(ChooseWritableStore());
  } catch (const std::system_error& error) {
    return write_to(cache::PrivateStoreInsteadOf(directory_, error.what()));
  }
}

void ModuleSource::RefuseToBuild() const {
  if (refusal_) throw CompileError(*refusal_);
  if (!unusable_) cache::Store(directory_).NoteMiss(miss_);
  throw CompileError(is_compiling_forbidden_
                         ? "HOTJIT_NO_COMPILE is set, and the module missed: " + miss_.reason
                         : job_.toolchain.missing);
}

cache::Store ModuleSource::ChooseWritableStore() const {
  std::optional<std::string> problem = unusable_;
  if (!problem && cache::HasGivenUpWriting(directory_)) {
    problem = "cannot write to '" + directory_ + "'";
  }
  if (!problem) {
    try {
      cache::Store store(directory_);
      store.PrepareForWriting();
      // A folder that has only now been made can only now be judged.
      problem = store.FindFault(key_);
      if (!problem) return store;
    } catch (const std::system_error& error) {
      problem = error.what();
    }
  }
  cache::Store spare = cache::PrivateStoreInsteadOf(directory_, *problem);
  spare.PrepareForWriting();
  return spare;
}

cache::StoredEntry ModuleSource::Build(cache::Store store) {
  const uint64_t size_limit = cache::SizeLimit();
  std::optional<cache::Entry> entry;
  for (bool is_last_attempt = false;; is_last_attempt = true) {
    std::string problem;
    try {
      if (!entry) entry = Compile(store);
      std::string path = store.Publish(*entry);
      built_in_ = store;
      TryToTrim(store, size_limit, {path});
      return {std::move(path), std::move(*entry)};
    } catch (const CompileError&) {
      TryToTrim(store, size_limit, {});  // it may have added a prelude
      throw;
    } catch (const StorageError& error) {
      problem = error.what();
      if (error.will_last()) cache::GiveUpWriting(store.directory());
    } catch (const std::system_error& error) {
      if (!entry) throw;
      problem = error.what();
    }
    if (is_last_attempt) throw CompileError(problem);
    store = cache::PrivateStoreInsteadOf(directory_, problem);
  }
}

cache::Entry ModuleSource::Compile(const cache::Store& store) {
  std::optional<cache::ScratchDirectory> scratch;
  try {
    store.PrepareForWriting();
    scratch.emplace(store.scratch_parent());
  } catch (const std::system_error& error) {
    throw StorageError(error.what(), false);
  }
  job_.cache_directory = store.directory();
  job_.scratch_directory = scratch->path();
  std::error_code unknown;
  job_.working_directory = std::filesystem::current_path(unknown);
  TimedReply timed;
  Reply& reply = timed.reply;
  std::string library;
  try {
    const std::string label = options_.name.empty() ? "building a module" : options_.name;
    BuildProgress progress(shows_progress_ ? label : "");
    timed = RunCompiler(job_, progress, options_.check_interrupt);
    stage_times_ = progress.DescribeTimes();
    if (amend_) amend_(reply);
    if (reply.error.empty()) library = cache::ReadFile(job_.library_path());
  } catch (const std::runtime_error& error) {
    BlameStorage(store, scratch->path(), error.what());
    throw;
  }
  if (!reply.error.empty()) {
    BlameStorage(store, scratch->path(), reply.error);
    Say("failed to build (" + miss_.reason + ") after " + stage_times_);
    WriteBuildDirectory(options_, reply.generated_sources);
    throw CompileError(reply.error, std::move(reply.diagnostics), std::move(reply.description.log));
  }
  return {{key_, "module", options_.name, cache::NowNs(), timed.seconds,
           cache::DecodeInputs(reply.inputs)},
          std::move(library),
          Serialize(reply.description),
          Serialize(reply.generated_sources)};
}

std::string ModuleSource::label() const {
  return options_.name.empty() ? key_.substr(0, kKeyDigitsInLabel) : options_.name;
}

bool ModuleSource::has_listener() const { return options_.verbose || HasLogHandler(); }

void ModuleSource::Say(const std::string& message, const std::string& compiler_output) const {
  const std::string line = label() + ": " + message;
  if (options_.verbose) {
    std::fprintf(stderr, "%shotjit: %s\n", ColorForStderr(compiler_output).c_str(), line.c_str());
  }
  if (!compiler_output.empty()) {
    Inform(compiler_output.substr(0, compiler_output.find_last_not_of('\n') + 1));
  }
  Inform(line);
}

void ModuleSource::Reject(const std::string& path, cache::Miss why) {
  lookup_options_.rejected[path] = std::move(why);
}

void ModuleSource::DiscardIfRedundant(const std::string& path) const {
  if (built_in_ && !lookup_options_.rejected.empty()) built_in_->Remove(path);
}

std::string ModuleSource::Restore(const cache::Entry& entry) {
  const cache::Store spare = cache::PrivateStore("the entry was evicted before it was loaded");
  std::string path = spare.Publish(entry);
  TryToTrim(spare, cache::SizeLimit(), {path});
  return path;
}

void ModuleSource::Accept(const std::string& path) const {
  if (hit_in_) hit_in_->NoteHit(path);
}

}  // namespace hotjit
