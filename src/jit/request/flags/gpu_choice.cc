#include "src/jit/request/flags/gpu_choice.h"

#include <hotjit/compile_error.h>
#include <hotjit/error.h>

#include "src/jit/request/flags/flags.h"
#include "src/jit/request/flags/hipcc_flags.h"
#include "src/jit/request/flags/nvcc_flags.h"
#include "src/jit/request/flags/targets.h"
#include "src/support/environment.h"
#include "src/support/text.h"

namespace hotjit {
namespace {

using Words = std::vector<std::string>;

bool AnyHolds(const Words& flags, bool (*holds)(const std::string&)) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return flag.find("TORCH_EXTENSION_NAME") == std::string::npos && holds(flag);
  });
}

// The first release took a package's list in place of the flags' targets, or not at all.
bool FirstReleaseTookList(const CompileOptions& options) {
  if (options.dialect.name == "torch") {
    return !AnyHolds(options.extra_cuda_cflags, [](const std::string& flag) {
      for (size_t at = 0; (at = flag.find("arch", at)) != std::string::npos; ++at) {
        if (at == 0 || flag[at - 1] != 'm') return true;
      }
      return flag.find("amdgpu-target") != std::string::npos;
    });
  }
  return !AnyHolds(options.extra_cuda_cflags, [](const std::string& flag) {
    return flag.find("gencode") != std::string::npos || flag.find("-arch") != std::string::npos;
  });
}

class GpuChoice {
 public:
  GpuChoice(const CompileOptions& options, Request& request)
      : options_(options), request_(request), words_(SplitFlags(options.extra_cuda_cflags)) {}

  void Make() {
    Words targets = Normalize(options_.arch);
    if (targets.empty() && !is_current() && FirstReleaseTookList(options_)) {
      targets = Normalize(options_.dialect.targets);
    }
    if (request_.backend == Backend::kNone) request_.backend = GuessBackend(targets);
    const Words named = ReadFlags();
    if (targets.empty()) {
      targets = NormalizeNamed(named);
      if (targets.empty() || (is_current() && PackageAddsItsTargets())) AddOwnTargets(targets);
    } else {
      request_.virtual_archs.clear();
      request_.optional_targets.clear();
    }
    Check(targets);
    request_.targets = std::move(targets);
  }

 private:
  bool is_current() const { return request_.rules != Rules::kFirstRelease; }
  bool is_cuda() const { return request_.backend == Backend::kCuda; }

  Words Normalize(const Words& spellings) const {
    return NormalizeTargets(spellings, options_.package_directories);
  }

  // The compiler process expands nvcc's "all" and "all-major", since only NVRTC has the list.
  Words NormalizeNamed(Words named) const {
    Words groups;
    if (is_cuda()) std::ranges::copy_if(named, std::back_inserter(groups), IsTargetGroup);
    if (is_cuda()) std::erase_if(named, IsTargetGroup);
    Words targets = Normalize(named);
    Append(targets, groups);
    return targets;
  }

  // It must be known before the flags are read, since each vendor spells them differently.
  Backend GuessBackend(const Words& targets) const {
    if (!targets.empty()) return BackendOfTarget(targets[0]);
    if (NamesHipTarget(words_) || request_.units[0].path.ends_with(".hip")) return Backend::kHip;
    const auto names_cuda_target = [](const std::string& word) {
      return StartsWithAny(word, {"-arch", "-gencode", "--gpu-architecture", "--generate-code"});
    };
    if (std::ranges::any_of(words_, names_cuda_target)) return Backend::kCuda;
    const Words own = OwnTargets();
    return own.empty() ? Backend::kCuda : BackendOfTarget(own[0]);
  }

  Words FlagsIn(const char* variable) const {
    return is_current() ? SplitFlags({EnvironmentVariable(variable)}) : Words();
  }

  Words ReadFlags() {
    if (!is_cuda()) {
      Words words = words_;
      Append(words, FlagsIn("HIPCC_COMPILE_FLAGS_APPEND"));
      Words targets = AddHipccFlags(words, request_);
      // The drop-ins' originals link with g++, and not with hipcc.
      if (request_.is_native())
        AddLinkFlags(FlagsIn("HIPCC_LINK_FLAGS_APPEND"), request_.link_flags);
      return targets;
    }
    Words words = FlagsIn("NVCC_PREPEND_FLAGS");
    for (const std::string& flag : FlagsIn("CUDAFE_FLAGS")) Append(words, {"-Xcudafe", flag});
    for (const std::string& flag : FlagsIn("PTXAS_FLAGS")) Append(words, {"-Xptxas", flag});
    Append(words, words_);
    Append(words, FlagsIn("NVCC_APPEND_FLAGS"));
    return AddNvccFlags(words, request_);
  }

  // Beside the targets that the flags name. torch does so only if it cannot see those.
  bool PackageAddsItsTargets() const {
    if (request_.dialect.name != "torch") return !request_.is_native();
    if (!is_cuda()) return !NamesHipTarget(words_);
    return !AnyHolds(
        words_, [](const std::string& flag) { return flag.find("arch") != std::string::npos; });
  }

  // What stands for this machine: the package's list, HOTJIT_ARCH, or the visible GPUs.
  Words OwnTargets() const {
    Words listed = is_current() ? options_.dialect.targets : Words();
    const bool is_torch = is_current() && request_.dialect.name == "torch";
    if (!is_torch || listed != Words{"native"}) {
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
    if (is_torch && is_cuda() && !visible.empty()) {
      visible.push_back(VirtualArchOf(std::ranges::max(visible, {}, NumberOfCudaTarget)));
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
      const std::string example = is_cuda() ? "sm_90" : "gfx942";
      throw CompileError("no GPU is visible, so the target must be named: pass arch=\"" + example +
                         "\", or set HOTJIT_ARCH=" + example);
    }
    for (const std::string& target : targets) {
      if (BackendOfTarget(target) == request_.backend) continue;
      throw Error(Error::Kind::kValue, "the target '" + target + "' does not belong to the " +
                                           (is_cuda() ? "cuda" : "hip") + " backend");
    }
  }

  const CompileOptions& options_;
  Request& request_;
  Words words_;
};

}  // namespace

void AddGpuFlagsAndTargets(const CompileOptions& options, Request& request) {
  GpuChoice(options, request).Make();
}

}  // namespace hotjit
