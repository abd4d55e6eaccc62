#include "src/jit/request/packages.h"

#include <hotjit/error.h>

#include <algorithm>

#include "src/jit/request/flags/hipcc_flags.h"

namespace hotjit {
namespace {

using Flags = Package::Flags;

bool Contains(const std::string& flag, std::string_view text) {
  return flag.find(text) != std::string::npos;
}

// It leaves out the flag that holds the extension's name, which could be anything.
bool AnyFlag(const Flags& flags, bool (*matches)(const std::string&)) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return !Contains(flag, "TORCH_EXTENSION_NAME") && matches(flag);
  });
}

// torch does not parse nvcc's flags. It takes any that has "arch" in it for one that names a
// target.
bool TorchAddsOwnTargets(const Flags& words, Backend backend) {
  if (backend == Backend::kHip) return !NamesHipTarget(words);
  return !AnyFlag(words, [](const std::string& flag) { return Contains(flag, "arch"); });
}

bool FirstReleaseTookTorchsList(const Flags& flags) {
  return !AnyFlag(flags, [](const std::string& flag) {
    for (size_t at = 0; (at = flag.find("arch", at)) != std::string::npos; ++at) {
      if (at == 0 || flag[at - 1] != 'm') return true;  // but not -march
    }
    return Contains(flag, "amdgpu-target");
  });
}

bool HasNoNvccTargetFlag(const Flags& flags) {
  return !AnyFlag(flags, [](const std::string& flag) {
    return Contains(flag, "gencode") || Contains(flag, "-arch");
  });
}

constexpr Package kNative = {
    .name = "",
    .adds_own_targets = [](const Flags&, Backend) { return false; },
    .first_release_took_list = HasNoNvccTargetFlag,
};

constexpr Package kTorch = {
    .name = "torch",
    .adds_own_targets = TorchAddsOwnTargets,
    .first_release_took_list = FirstReleaseTookTorchsList,
    .takes_native_as_default = true,
    .adds_ptx_to_visible_targets = true,
    // A process retires at 1 GiB, but torch's headers take it past that within one build.
    .build_memory = uint64_t{2} << 30,
};

constexpr Package kTvmFfi = {
    .name = "tvm_ffi",
    .adds_own_targets = [](const Flags&, Backend) { return true; },
    .first_release_took_list = HasNoNvccTargetFlag,
};

}  // namespace

const Package& PackageOf(const Dialect& dialect) {
  for (const Package* package : {&kNative, &kTorch, &kTvmFfi}) {
    if (package->name == dialect.name) return *package;
  }
  throw Error(Error::Kind::kValue,
              "unknown dialect '" + dialect.name + "'; expected 'torch' or 'tvm_ffi'");
}

Unit MakeStreamsUnit(const Request& request) {
  // This text is in the key, so that changing a byte of it makes every stored entry miss.
  const std::string text =
      std::string("#define HOTJIT_IS_HIP ") + (request.backend == Backend::kHip ? "1" : "0") +
      "\n#define HOTJIT_IS_TORCH " + (request.dialect.name == kTorch.name ? "1" : "0") +
      "\n#include <hotjit/prelude/drop_in_streams.h>";
  return {Language::kC, "", {{"hotjit's streams", text}}, false};
}

}  // namespace hotjit
