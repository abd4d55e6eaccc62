#include "src/jit/module_source.h"

#include <sys/statvfs.h>

#include <cerrno>
#include <chrono>
#include <system_error>

#include "cache/private_store.h"
#include "cache/settings.h"
#include "src/jit/build_directory.h"
#include "src/jit/compiler_pool.h"
#include "src/jit/limits.h"
#include "src/jit/text.h"

namespace hotjit {
namespace {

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
    std::fprintf(stderr, "hotjit: warning: cannot trim the cache: %s\n", error.what());
  }
}

}  // namespace

ModuleSource::ModuleSource(const CompileOptions& options)
    : options_(options), is_compiling_forbidden_(EnvironmentVariable("HOTJIT_NO_COMPILE") == "1") {
  CheckSourceSize(options);
  job_.request = MakeRequest(options);
  job_.toolchain = FindToolchain(job_.request.backend, options.package_directories);
  const std::vector<std::string>& package_headers = job_.request.dialect.include_paths;
  for (size_t i = 0; i < package_headers.size(); ++i) {
    job_.toolchain.environment.roots["$DIALECT" + std::to_string(i)] = package_headers[i];
  }
  key_ = KeyOf(job_.request);
  try {
    directory_ = cache::ConfiguredDirectory();
    unusable_ = cache::Store(directory_).FindFault(key_);
  } catch (const std::runtime_error& error) {
    unusable_ = error.what();
  }
  if (is_compiling_forbidden_ || !job_.toolchain.missing.empty()) {
    lookup_options_.imported_scope = cache::Scope::kPresentUserFiles;
  }
  lookup_options_.label = options.name.empty() ? "the same module" : "'" + options.name + "'";
  lookup_options_.while_waiting = options.check_interrupt;
}

cache::StoredEntry ModuleSource::Get() {
  const cache::Environment& environment = job_.toolchain.environment;
  cache::Lookup lookup;
  const auto hits_in = [&](const cache::Store& store, auto find) {
    cache::Lookup next = (store.*find)(key_, environment, lookup_options_);
    if (next.hit) hit_in_ = store;
    // The first look knows best why it missed: it has deleted what was damaged.
    if (!lookup.miss.reason.empty()) next.miss = lookup.miss;
    lookup = std::move(next);
    return lookup.hit.has_value();
  };
  hit_in_.reset();
  const cache::Store configured(directory_);
  if (unusable_) {
    lookup.miss = {"unusable cache", *unusable_};
  } else if (hits_in(configured, &cache::Store::Find)) {
    return std::move(*lookup.hit);
  }
  if (const auto spare = cache::PrivateStoreIfMade();
      spare && hits_in(*spare, &cache::Store::Find)) {
    return std::move(*lookup.hit);
  }
  if (is_compiling_forbidden_ || !job_.toolchain.missing.empty()) {
    if (!unusable_) configured.NoteMiss(lookup.miss);
    throw CompileError(is_compiling_forbidden_
                           ? "HOTJIT_NO_COMPILE is set, and the module missed: " +
                                 lookup.miss.reason
                           : job_.toolchain.missing);
  }
  const cache::Store store = ChooseWritableStore();
  if (hits_in(store, &cache::Store::FindOrLock)) return std::move(*lookup.hit);
  store.NoteMiss(lookup.miss);
  miss_reason_ = lookup.miss.reason;
  return Build(store);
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
  const auto start = std::chrono::steady_clock::now();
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
  Reply reply;
  std::string library;
  try {
    reply = RunCompiler(job_, options_.check_interrupt);
    if (reply.error.empty()) library = cache::ReadFile(job_.library_path());
  } catch (const std::runtime_error& error) {
    BlameStorage(store, scratch->path(), error.what());
    throw;
  }
  if (!reply.error.empty()) {
    BlameStorage(store, scratch->path(), reply.error);
    WriteBuildDirectory(options_, reply.generated_sources);
    throw CompileError(reply.error, std::move(reply.diagnostics), std::move(reply.description.log));
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  return {{key_, "module", options_.name, cache::NowNs(), taken.count(),
           cache::DecodeInputs(reply.inputs)},
          std::move(library),
          Serialize(reply.description),
          Serialize(reply.generated_sources)};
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
