// A worker's half of a build for another machine. The caller's files are copied into a temporary
// folder, the mirror. The build reads them there, and the mirror's path is then removed from the
// result, so that it reads as if it had been built on the caller's machine.
#include <hotjit/jit_module.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "cache/private_store.h"
#include "cache/settings.h"
#include "src/jit/batch/order.h"
#include "src/jit/build_module.h"
#include "src/jit/nearest_entry.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

// What the worker's own cache calls the mirror. It goes in front of a path of the caller's.
constexpr std::string_view kMirrorRoot = "$MIRROR";

// The worker is to blame, and not the request.
class Obstacle : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void RefuseToolchain(const std::string& difference) {
  throw Obstacle("has another toolchain: " + difference);
}

std::string DescribeThisWorker() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return std::string("the worker on ") + host.data() + " (process " + std::to_string(getpid()) +
         ")";
}

void UseOwnPackage(const Dialect& own, Dialect& wanted) {
  if (wanted.name.empty()) return;
  if (own.name != wanted.name || own.identity != wanted.identity) {
    RefuseToolchain("its " + wanted.name + " is '" + own.identity + "', and the caller's is '" +
                    wanted.identity + "'");
  }
  wanted.include_paths = own.include_paths;
  for (std::string& library : wanted.libraries) {
    const std::string name = std::filesystem::path(library).filename();
    const auto found = std::ranges::find_if(
        own.libraries, [&](const std::string& path) { return path.ends_with("/" + name); });
    if (found == own.libraries.end()) RefuseToolchain("it lacks " + name);
    library = *found;
  }
}

// Refuses a toolchain that differs from the caller's. The caller would reject the result anyway,
// but this saves the build, and keeps another compiler's errors from being blamed on the request.
Job JobForThisMachine(const Order& order, const Job& theirs, const CompileOptions& here) {
  Job job;
  job.request = theirs.request;
  UseOwnPackage(here.dialect, job.request.dialect);
  job.toolchain = ToolchainFor(job.request, here);
  if (!job.toolchain.missing.empty()) throw Obstacle("cannot build: " + job.toolchain.missing);
  for (const auto& [tool, identity] : theirs.toolchain.environment.tools) {
    const auto own = job.toolchain.environment.tools.find(tool);
    if (own != job.toolchain.environment.tools.end() && own->second != identity) {
      RefuseToolchain("its " + tool + " is not the caller's");
    }
  }
  if (KeyOf(job.request) != order.key) {
    RefuseToolchain("its platform differs, or its CPU does and a flag asks for 'native'");
  }
  return job;
}

std::string PlaceForMirrors() {
  try {
    const cache::Store store(cache::ConfiguredDirectory());
    store.PrepareForWriting();
    if (!store.FindFault(cache::Digest().Hex())) return store.scratch_parent();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): the build will say why
  }
  return cache::PrivateStore("the cache cannot hold the caller's files").scratch_parent();
}

class Mirror {
 public:
  Mirror(const Order& order, const Job& theirs)
      : order_(order),
        theirs_(theirs),
        folder_(PlaceForMirrors()),
        root_(RealPath(folder_.path())) {
    order.tree.WriteUnder(root_);
  }

  void Redirect(Job& job) const {
    Request& request = job.request;
    for (Unit& unit : request.units) {
      if (unit.path.empty()) continue;
      unit.path = unit.parts[0].name = Locate(unit.path, job);
    }
    for (std::string& flag : request.link_flags) {
      if (order_.moved_paths.contains(flag)) flag = Locate(flag, job);
    }
    for (HostFlags* flags : {&request.cpp_flags, &request.gpu_host_flags}) {
      for (std::string& header : flags->forced_includes) header = Locate(header, job);
      for (std::string& flag : flags->search_paths) {
        flag = flag.substr(0, flag.find('/')) + Locate(DirectoryOfSearchPath(flag), job);
      }
      // Keeps the mirror out of __FILE__. It goes among the search paths because the code flags are
      // in the key of the precompiled header, which would then be made anew for each mirror.
      flags->search_paths.push_back("-ffile-prefix-map=" + root_ + "/=/");
    }
    job.toolchain.environment.roots[std::string(kMirrorRoot)] = root_;
  }

  // Removes the mirror's path from a reply. This must come before the reply is cached, since the
  // next order will have another mirror.
  void Hide(Reply& reply) const {
    for (std::string* text :
         {&reply.error, &reply.description.log, &reply.description.fallback_reason}) {
      Hide(*text);
    }
    for (Diagnostic& diagnostic : reply.diagnostics) {
      Hide(diagnostic.file);
      Hide(diagnostic.message);
    }
    for (NamedText& source : reply.generated_sources) Hide(source.text);
    if (!reply.error.empty()) return;
    cache::Inputs inputs = cache::DecodeInputs(reply.inputs);
    std::erase_if(inputs.absent, [](const cache::AbsentInputs& absent) {
      return absent.directory.starts_with(std::string(kMirrorRoot) + "/=/");  // the prefix map
    });
    // The compiler records no hash for a linker input that is as new as the build, since it may
    // have changed meanwhile. Nothing changes a mirror, so it is safe to hash them now.
    for (cache::FileInput& file : inputs.files) {
      if (!file.path.starts_with(kMirrorRoot) || file.content != cache::Digest() ||
          file.aspect != cache::Aspect::kContent)
        continue;
      file.content =
          cache::Digest::Of(cache::ReadFile(root_ + file.path.substr(kMirrorRoot.size())));
    }
    reply.inputs = cache::Encode(inputs);
  }

 private:
  std::string Locate(const std::string& path, const Job& job) const {
    if (order_.moved_paths.contains(path)) return root_ + path;
    for (const auto& [name, directory] : theirs_.toolchain.environment.roots) {
      const auto own = job.toolchain.environment.roots.find(name);
      if (own != job.toolchain.environment.roots.end() && cache::IsUnder(path, directory)) {
        return own->second + path.substr(directory.size());
      }
    }
    return path;
  }

  void Hide(std::string& text) const {
    for (size_t at = 0; (at = text.find(root_, at)) != std::string::npos;) {
      text.erase(at, root_.size());
    }
  }

  const Order& order_;
  const Job& theirs_;
  cache::ScratchDirectory folder_;
  std::string root_;
};

bool NamesPaths(const Order& order, const Request& request) {
  return !order.moved_paths.empty() || !request.cpp_flags.search_paths.empty() ||
         !request.gpu_host_flags.search_paths.empty() || !PackageDirectoryOf(request).empty();
}

// Records the files as a build on the caller's machine would have.
void RenameInputs(const std::string& packages, cache::Inputs& inputs) {
  const auto rename = [&](std::string& path, cache::Stamp& stamp) {
    if (path.starts_with(kMirrorRoot)) {
      path.erase(0, kMirrorRoot.size());
      stamp = {};
    }
    if (!packages.empty() && cache::IsUnder(path, packages))
      path.replace(0, packages.size(), kPackagesRoot);
  };
  for (cache::FileInput& file : inputs.files) rename(file.path, file.stamp);
  for (cache::AbsentInputs& absent : inputs.absent) rename(absent.directory, absent.stamp);
}

void Fill(const Order& order, const CompileOptions& here, Delivery& delivery) {
  const Toolchain host = FindToolchain(Backend::kNone, {});
  if (!host.missing.empty()) throw Obstacle("cannot build: " + host.missing);
  if (SwitchVariable("HOTJIT_NO_COMPILE", false)) {
    throw Obstacle("cannot build: HOTJIT_NO_COMPILE is set");
  }
  if (!order.compiler.empty() && order.compiler != host.environment.tools.at("compiler")) {
    RefuseToolchain("its hotjit compiler is not the caller's");
  }
  const auto theirs = Deserialize<Job>(order.job);
  Job job = JobForThisMachine(order, theirs, here);
  std::string key = order.key;
  std::optional<Mirror> mirror;
  if (NamesPaths(order, job.request)) {
    mirror.emplace(order, theirs).Redirect(job);
    // An entry that refers to a mirror must not be found by this machine's own loads.
    key = cache::KeyBuilder().Add("order", order.key).Add("job", order.job).Finish();
  }
  CompileOptions options;
  options.name = order.name;
  options.check_interrupt = here.check_interrupt;
  const Plan plan = {options, std::move(job.request), std::move(job.toolchain)};
  cache::Query query = MakeQuery(plan, key);
  query.uses_remote = false;  // the caller has asked it, and will upload the result
  Reply failure;
  const auto amend = [&](Reply& reply) {
    if (mirror) mirror->Hide(reply);
    if (!reply.error.empty()) failure.generated_sources = reply.generated_sources;
  };
  try {
    cache::Module module = GetOrBuild(plan, std::move(query), {.amend = amend}).module;
    cache::CountIfHit(module);
    module.entry.manifest.key = order.key;
    DescribeRequest(theirs.request, order.name,
                    Deserialize<Description>(module.entry.description).interface,
                    module.entry.manifest);
    RenameInputs(PackageDirectoryOf(theirs.request), module.entry.manifest.inputs);
    delivery.entry = cache::Encode(module.entry);
    delivery.was_compiled = !module.is_hit();
  } catch (const CompileError& error) {
    failure.error = error.what();
    failure.diagnostics = error.diagnostics();
    failure.description.log = error.log();
    delivery.failure = Serialize(failure);
  }
}

}  // namespace

std::string JitModule::FillOrder(const std::string& order, const CompileOptions& here) {
  Delivery delivery;
  delivery.worker = DescribeThisWorker();
  try {
    Fill(DecodeOrder(order), here, delivery);
  } catch (const Obstacle& obstacle) {
    delivery.obstacle = obstacle.what();
  }
  return Encode(delivery);
}

}  // namespace hotjit
