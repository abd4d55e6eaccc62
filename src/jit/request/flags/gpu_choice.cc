#include "src/jit/request/flags/gpu_choice.h"

#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/targets.h"
#include "src/jit/request/packages.h"
#include "src/jit/request/vendors.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Words = std::vector<std::string>;

class GpuChoice {
 public:
  GpuChoice(const CompileOptions& options, Request& request)
      : options_(options),
        request_(request),
        package_(PackageOf(options.dialect)),
        words_(SplitFlags(options.extra_cuda_cflags)) {}

  void Make() {
    Words targets = Normalize(options_.arch);
    if (targets.empty() && !is_current() &&
        package_.first_release_took_list(options_.extra_cuda_cflags)) {
      targets = Normalize(options_.dialect.targets);
    }
    if (request_.backend == Backend::kNone) request_.backend = GuessBackend(targets);
    const Words named = vendor().add_flags(words_, request_);
    if (targets.empty()) {
      targets = NormalizeNamed(named);
      if (targets.empty() ||
          (is_current() && package_.adds_own_targets(words_, request_.backend))) {
        AddOwnTargets(targets);
      }
    } else {
      request_.virtual_archs.clear();
      request_.optional_targets.clear();
    }
    Check(targets);
    request_.targets = std::move(targets);
  }

 private:
  bool is_current() const { return request_.rules != Rules::kFirstRelease; }
  const Vendor& vendor() const { return VendorOf(request_.backend); }

  Words Normalize(const Words& spellings) const {
    return NormalizeTargets(spellings, options_.package_directories);
  }

  // The compiler process expands nvcc's "all" and "all-major", since only NVRTC has the list.
  Words NormalizeNamed(Words named) const {
    Words groups;
    if (vendor().has_target_groups) {
      std::ranges::copy_if(named, std::back_inserter(groups), IsTargetGroup);
      std::erase_if(named, IsTargetGroup);
    }
    Words targets = Normalize(named);
    Append(targets, groups);
    return targets;
  }

  // It must be known before the flags are read, since each vendor spells them differently.
  Backend GuessBackend(const Words& targets) const {
    if (!targets.empty()) return BackendOfTarget(targets[0]);
    const Backend implied = BackendImpliedBy(request_.units[0], words_);
    if (implied != Backend::kNone) return implied;
    const Words own = OwnTargets();
    return own.empty() ? Backend::kCuda : BackendOfTarget(own[0]);
  }

  // The targets when nothing else names any: the package's list, HOTJIT_ARCH, or the visible GPUs.
  Words OwnTargets() const {
    Words listed = is_current() ? options_.dialect.targets : Words();
    if (!package_.takes_native_as_default || listed != Words{"native"}) {
      if (Words targets = Normalize(listed); !targets.empty()) return targets;
      const Words named = Normalize({EnvironmentVariable("HOTJIT_ARCH")});
      // The variable may serve machines of both kinds.
      Words fitting = named;
      std::erase_if(fitting, [&](const std::string& target) {
        return BackendOfTarget(target) != request_.backend;
      });
      if (!named.empty()) return fitting.empty() ? named : fitting;
    }
    Words visible = DetectTargets(request_.backend, options_.package_directories);
    if (is_current() && package_.adds_ptx_to_visible_targets &&
        request_.backend != Backend::kNone && vendor().virtual_arch_of_newest != nullptr &&
        !visible.empty()) {
      visible.push_back(vendor().virtual_arch_of_newest(visible));
    }
    return visible;
  }

  void AddOwnTargets(Words& targets) {
    const bool flags_name_some = !targets.empty();
    for (const std::string& target : OwnTargets()) {
      if (std::ranges::count(targets, target) > 0) continue;
      if (flags_name_some && BackendOfTarget(target) != request_.backend) continue;
      if (flags_name_some) request_.optional_targets.push_back(target);
      targets.push_back(target);
    }
    std::ranges::sort(targets);
  }

  void Check(const Words& targets) const {
    if (targets.empty()) {
      const std::string example(vendor().example_target);
      throw NoTargetError("no GPU is visible, so the target must be named: pass arch=\"" + example +
                          "\", or set HOTJIT_ARCH=" + example);
    }
    for (const std::string& target : targets) {
      if (BackendOfTarget(target) == request_.backend) continue;
      throw Error(Error::Kind::kValue, "the target '" + target + "' does not belong to the " +
                                           std::string(vendor().name) + " backend");
    }
  }

  const CompileOptions& options_;
  Request& request_;
  const Package& package_;
  Words words_;
};

}  // namespace

void AddGpuFlagsAndTargets(const CompileOptions& options, Request& request) {
  GpuChoice(options, request).Make();
}

}  // namespace hotjit
